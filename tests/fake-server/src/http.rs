//! HTTP/1.1 with a thread per connection. Fault injection needs the socket, which server libraries do not expose.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::lock;
use crate::message::{Request, Response};

pub struct Server {
    address: SocketAddr,
    shared: Arc<SharedState>,
}

/// Returning `None` closes the connection without a response.
type Handler = dyn Fn(&Request) -> Option<Response> + Send + Sync;

struct SharedState {
    handler: Box<Handler>,
    connections: Mutex<HashMap<usize, Arc<TcpStream>>>,
    stopped: AtomicBool,
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port on loopback");
        let address = listener.local_addr().expect("a bound address");
        let shared =
            Arc::new(SharedState { handler: Box::new(handler), connections: Mutex::default(), stopped: false.into() });
        let thread_state = Arc::clone(&shared);
        thread::spawn(move || accept_connections(&listener, &thread_state));
        Self { address, shared }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn close_connections(&self) {
        for connection in lock(&self.shared.connections).values() {
            let _ = connection.shutdown(Shutdown::Both);
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        self.close_connections();
        // Wakes the accept thread, so that it observes `stopped`.
        let _ = TcpStream::connect(self.address);
    }
}

fn accept_connections(listener: &TcpListener, shared: &Arc<SharedState>) {
    let streams = listener.incoming().take_while(|_| !shared.stopped.load(Ordering::SeqCst));
    for (connection_id, stream) in streams.flatten().map(Arc::new).enumerate() {
        lock(&shared.connections).insert(connection_id, Arc::clone(&stream));
        let shared = Arc::clone(shared);
        thread::spawn(move || {
            let _ = serve_connection(&stream, &shared);
            lock(&shared.connections).remove(&connection_id);
        });
    }
}

fn serve_connection(mut stream: &TcpStream, shared: &SharedState) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    while let Some(response) = (shared.handler)(&read_request(&mut reader)?) {
        stream.write_all(&encode_response(&response)?)?;
    }
    Ok(())
}

fn read_request(reader: &mut impl BufRead) -> io::Result<Request> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).map_err(io::Error::other)?;
    let mut request = Request::new(parsed.method.unwrap_or_default(), parsed.path.unwrap_or_default());
    for header in parsed.headers.iter() {
        request.headers.insert(header.name.to_lowercase(), String::from_utf8_lossy(header.value).into_owned());
    }
    let length = request.header("content-length").parse().unwrap_or(0);
    reader.take(length).read_to_end(&mut request.body)?;
    if request.body.len() as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(request)
}

fn encode_response(response: &Response) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(256 + response.body.len());
    write!(bytes, "HTTP/1.1 {} Status\r\nContent-Length: {}\r\n", response.status, response.body.len())?;
    for (name, value) in &response.headers {
        write!(bytes, "{name}: {value}\r\n")?;
    }
    bytes.extend(b"\r\n");
    bytes.extend(&response.body);
    Ok(bytes)
}

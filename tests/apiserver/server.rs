//! A kube-apiserver and its etcd on loopback, with every CRD of `shared/eks/crds`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};
use std::{env, thread};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use tempfile::TempDir;
use ureq::Agent;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

const CRDS_PATH: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const STARTUP_TIMEOUT: Duration = Duration::from_secs(180);

/// The server's reasons for rejecting a resource.
pub type Rejection = Vec<String>;

pub struct Server {
    /// By group and kind.
    pub crds: HashMap<(String, String), Value>,
    agent: Agent,
    url: String,
    token: String,
    apiserver: Process,
    _etcd: Process,
    _directory: TempDir,
}

impl Server {
    /// One server shared by all concurrent tests. It stops when the last reference is dropped.
    pub fn shared() -> Arc<Self> {
        static RUNNING: Mutex<Weak<Server>> = Mutex::new(Weak::new());
        let mut running = RUNNING.lock().expect("the server failed to start in another test");
        running.upgrade().unwrap_or_else(|| {
            let server = Arc::new(Self::start());
            *running = Arc::downgrade(&server);
            server
        })
    }

    pub fn has_crd_for(&self, resource: &Value) -> bool {
        self.find_crd(resource).is_some()
    }

    /// Validates a resource, strictly, and stores nothing.
    pub fn dry_run(&self, resource: &Value) -> Result<(), Rejection> {
        match self
            .post(&format!("{}?fieldValidation=Strict&dryRun=All", self.build_collection_path(resource)), resource)
        {
            // 409: another test stored a resource of this name, which the server detects only after validation.
            (201 | 409, _) => Ok(()),
            (_, status) => Err(parse_rejection(&status)),
        }
    }

    /// Validates `resource` strictly and stores it. A duplicate name is rejected.
    pub fn create(&self, resource: &Value) -> Result<(), Rejection> {
        match self.post(&format!("{}?fieldValidation=Strict", self.build_collection_path(resource)), resource) {
            (201, _) => Ok(()),
            (_, status) => Err(parse_rejection(&status)),
        }
    }

    fn find_crd(&self, resource: &Value) -> Option<&Value> {
        let (group, _version) = resource["apiVersion"].as_str()?.split_once('/')?;
        self.crds.get(&(group.into(), resource["kind"].as_str()?.into()))
    }

    fn build_collection_path(&self, resource: &Value) -> String {
        let crd = &self.find_crd(resource).unwrap_or_else(|| panic!("no CRD for {resource}"))["spec"];
        let namespace =
            resource["metadata"]["namespace"].as_str().filter(|namespace| !namespace.is_empty()).unwrap_or("default");
        let scope = match crd["scope"] == "Namespaced" {
            true => format!("/namespaces/{}", utf8_percent_encode(namespace, NON_ALPHANUMERIC)),
            false => String::new(),
        };
        format!("/apis/{}{scope}/{}", expect_str(&resource["apiVersion"]), expect_str(&crd["names"]["plural"]))
    }

    fn post(&self, path: &str, body: &Value) -> (u16, String) {
        let request =
            self.agent.post(format!("{}{path}", self.url)).header("Authorization", self.format_bearer_header());
        let mut response = request.content_type("application/json").send(body.to_string()).unwrap();
        let (status, body) = (response.status().as_u16(), response.body_mut().read_to_string().unwrap());
        assert!(matches!(status, 201 | 400 | 404 | 409 | 422), "{path} returned unexpected status {status}: {body}");
        (status, body)
    }

    fn is_available(&self, path: &str) -> bool {
        let request =
            self.agent.get(format!("{}{path}", self.url)).header("Authorization", self.format_bearer_header());
        request.call().is_ok_and(|response| response.status() == 200)
    }

    fn format_bearer_header(&self) -> String {
        format!("Bearer {}", self.token)
    }

    fn start() -> Self {
        let directory = TempDir::new().unwrap();
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [client_port, peer_port, secure_port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let token: String = std::iter::repeat_with(fastrand::alphanumeric).take(32).collect();
        fs::write(directory.path().join("tokens.csv"), format!("{token},test,test,system:masters\n")).unwrap();

        let etcd = format!(
            "--data-dir=etcd --listen-client-urls=http://127.0.0.1:{client_port} \
             --advertise-client-urls=http://127.0.0.1:{client_port} --listen-peer-urls=http://127.0.0.1:{peer_port} \
             --initial-advertise-peer-urls=http://127.0.0.1:{peer_port} --initial-cluster=default=http://127.0.0.1:{peer_port}"
        );
        // The server generates its own serving key, which is reused for service accounts.
        let apiserver = format!(
            "--etcd-servers=http://127.0.0.1:{client_port} --bind-address=127.0.0.1 --secure-port={secure_port} \
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24 \
             --cert-dir=. --token-auth-file=tokens.csv --anonymous-auth=false --service-account-issuer=test \
             --service-account-key-file=apiserver.key --service-account-signing-key-file=apiserver.key \
             --disable-admission-plugins=NamespaceLifecycle --watch-cache=false"
        );
        let etcd = Process::start("etcd", &etcd, directory.path());
        let apiserver = Process::start("kube-apiserver", &apiserver, directory.path());
        // The key is written after the certificate.
        apiserver.wait_until(|| directory.path().join("apiserver.key").exists());

        let by_type = |(_, crd): (String, Value)| {
            ((expect_str(&crd["spec"]["group"]).into(), expect_str(&crd["spec"]["names"]["kind"]).into()), crd)
        };
        let server = Self {
            crds: crate::apiserver::load_resources(&cubfn_testkit::get_shared_path("eks/crds"))
                .into_iter()
                .map(by_type)
                .collect(),
            agent: create_agent(&fs::read(directory.path().join("apiserver.crt")).unwrap()),
            url: format!("https://127.0.0.1:{secure_port}"),
            token,
            apiserver,
            _etcd: etcd,
            _directory: directory,
        };
        server.load_crds();
        server
    }

    fn load_crds(&self) {
        self.apiserver.wait_until(|| self.is_available("/readyz"));
        for crd in self.crds.values() {
            let (status, body) = self.post(CRDS_PATH, crd);
            assert_eq!(status, 201, "{body}");
        }
        for crd in self.crds.values().map(|crd| &crd["spec"]) {
            let (group, version) = (expect_str(&crd["group"]), expect_str(&crd["versions"][0]["name"]));
            let collection = format!("/apis/{group}/{version}/{}", expect_str(&crd["names"]["plural"]));
            self.apiserver.wait_until(|| self.is_available(&collection));
        }
    }
}

fn create_agent(pem: &[u8]) -> Agent {
    let certificates = parse_pem(pem).filter_map(|item| match item.unwrap() {
        PemItem::Certificate(certificate) => Some(certificate),
        _ => None,
    });
    #[allow(deprecated, reason = "the other provider is a large C library")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&certificates.collect::<Vec<_>>()))
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder().tls_config(tls.build()).proxy(None).timeout_global(Some(STARTUP_TIMEOUT));
    config.http_status_as_error(false).build().into()
}

fn parse_rejection(body: &str) -> Rejection {
    let status: Value = serde_json::from_str(body).unwrap_or_default();
    match status["details"]["causes"].as_array() {
        Some(causes) => {
            causes.iter().map(|cause| format!("{}: {}", cause["field"], expect_str(&cause["message"]))).collect()
        }
        None => vec![status["message"].as_str().unwrap_or(body).into()],
    }
}

fn expect_str(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

/// Killed when dropped.
struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    fn start(program: &str, flags: &str, directory: &Path) -> Self {
        let bin_directory =
            env::var_os("KUBE_BIN").expect("KUBE_BIN must be the directory that contains kube-apiserver and etcd");
        let log = directory.join(program).with_extension("log");
        let file = File::create(&log).unwrap();
        let mut command = Command::new(Path::new(&bin_directory).join(program));
        command
            .args(flags.split(' '))
            .current_dir(directory)
            .env_clear()
            .stdout(file.try_clone().unwrap())
            .stderr(file);
        Self { child: command.spawn().unwrap_or_else(|error| panic!("cannot start {program}: {error}")), log }
    }

    fn wait_until(&self, is_ready: impl Fn() -> bool) {
        let start = Instant::now();
        while !is_ready() {
            assert!(
                start.elapsed() < STARTUP_TIMEOUT,
                "timed out waiting for readiness:\n{}",
                fs::read_to_string(&self.log).unwrap()
            );
            thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

// Command peer is a second implementation of vet-cel and of the argument evaluators, built on cel-go, Kubernetes' CEL
// libraries and text/template, which ConfigHub's executor is built on too. It is not ConfigHub's code.
//
//	peer answer                    one response on standard output for each request on standard input
//	peer measure COUNT THREADS     the seconds taken to execute the request on standard input COUNT times
//	peer serve CHANNEL_URL SLOTS   a bot for that Channel, with the token in CUB_TOKEN
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	if len(args) == 1 && args[0] == "answer" {
		return executeRequests(json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout))
	}
	if len(args) != 3 {
		return errors.New("usage: peer answer | measure COUNT THREADS | serve CHANNEL_URL SLOTS")
	}
	concurrency, err := strconv.Atoi(args[2])
	if err != nil {
		return err
	}
	if args[0] == "serve" {
		return serve(args[1], os.Getenv("CUB_TOKEN"), concurrency)
	}
	count, err := strconv.ParseInt(args[1], 10, 64)
	if err != nil {
		return err
	}
	return measureDuration(count, concurrency)
}

func executeRequests(requests *json.Decoder, responses *json.Encoder) error {
	for requests.More() {
		var next request
		if err := requests.Decode(&next); err != nil {
			return err
		}
		output, err := execute(&next)
		if err != nil {
			return err
		}
		if err := responses.Encode(output); err != nil {
			return err
		}
	}
	return nil
}

func measureDuration(count int64, threads int) error {
	text, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	var repeated request
	if err := json.Unmarshal(text, &repeated); err != nil {
		return err
	}
	var done atomic.Int64
	var group sync.WaitGroup
	failures := make([]error, threads)
	started := time.Now()
	for thread := range threads {
		group.Go(func() {
			for failures[thread] == nil && done.Add(1) <= count {
				_, failures[thread] = execute(&repeated)
			}
		})
	}
	group.Wait()
	fmt.Println(time.Since(started).Seconds())
	return errors.Join(failures...)
}

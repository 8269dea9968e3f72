package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
)

type channel struct {
	client     *http.Client
	url, token string
}

type message struct {
	CommandRun struct {
		CommandRunID string
		Params       struct{ Request request }
	}
}

// serve runs a minimal bot: it never retries, and polls whenever fewer than concurrency runs are in flight.
func serve(url, token string, concurrency int) error {
	server := channel{&http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: concurrency + 1}}, url, token}
	var lease struct{ ClaimToken string }
	if err := server.post("/lease", struct{}{}, &lease); err != nil {
		return err
	}
	semaphore := make(chan struct{}, concurrency)
	for {
		semaphore <- struct{}{}
		<-semaphore
		var messages []message
		poll := map[string]any{"ClaimToken": lease.ClaimToken, "TimeoutSeconds": 30, "MaxRuns": concurrency - len(semaphore)}
		if err := server.post("/poll", poll, &messages); err != nil {
			return err
		}
		for _, delivered := range messages {
			semaphore <- struct{}{}
			go func() {
				if err := server.completeRun(&delivered); err != nil {
					log.Fatal(err)
				}
				<-semaphore
			}()
		}
	}
}

func (server *channel) completeRun(delivered *message) error {
	result, err := execute(&delivered.CommandRun.Params.Request)
	if err != nil {
		return err
	}
	path := "/command_run/" + delivered.CommandRun.CommandRunID + "/result"
	return server.post(path, map[string]any{"Status": "Completed", "Result": result}, &struct{}{})
}

func (server *channel) post(path string, body, result any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	httpRequest, err := http.NewRequest(http.MethodPost, server.url+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	httpRequest.Header.Set("Authorization", "Bearer "+server.token)
	httpRequest.Header.Set("Content-Type", "application/json")
	httpResponse, err := server.client.Do(httpRequest)
	if err != nil {
		return err
	}
	defer httpResponse.Body.Close()
	text, err := io.ReadAll(httpResponse.Body)
	switch {
	case err != nil || httpResponse.StatusCode == http.StatusNoContent:
		return err
	case httpResponse.StatusCode != http.StatusOK:
		return fmt.Errorf("%s: %s: %s", path, httpResponse.Status, text)
	}
	return json.Unmarshal(text, result)
}

//go:build realtools

package agents_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// move is one answer of the model: a call of a tool or, with no name, its last words.
type move struct {
	tool  string
	input any
}

// refusal is an answer with an HTTP status, which the model then gives to every request until it recovers.
func refusal(status int) move { return move{input: status} }

// question is a request to the model that awaits its move.
type question struct {
	body   object
	answer chan move
}

// model stands in for every maker's API. It thinks nothing: a test answers each question.
type model struct {
	url       string
	questions chan question
	calls     atomic.Int64
	// status, unless 0, is the error with which it answers.
	status atomic.Int64
}

func newModel(t *testing.T) *model {
	m := &model{questions: make(chan question)}
	server := httptest.NewServer(m)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	m.url = server.URL
	return m
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var stream func(io.Writer, string, move)
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		stream = streamAsAnthropic
	case strings.HasSuffix(path, "/responses"):
		stream = streamAsOpenAI
	case strings.HasSuffix(path, ":streamGenerateContent"):
		stream = streamAsGoogle
	}
	q := question{answer: make(chan move, 1)}
	if stream == nil || json.NewDecoder(r.Body).Decode(&q.body) != nil {
		http.NotFound(w, r)
		return
	}
	var next move
	if !isAside(q.body) && m.status.Load() == 0 {
		select {
		case m.questions <- q:
		case <-r.Context().Done():
		}
		select {
		case next = <-q.answer:
		case <-r.Context().Done():
		}
	}
	if status, refuses := next.input.(int); refuses {
		m.status.Store(int64(status))
	}
	if status := int(m.status.Load()); status != 0 {
		kind := map[int]string{400: "invalid_request_error", 429: "rate_limit_error", 529: "overloaded_error"}[status]
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(status)
		fmt.Fprint(
			w,
			encode(object{"type": "error", "error": object{"code": status, "type": kind, "message": "Not now."}}),
		)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	stream(w, fmt.Sprint("call_", m.calls.Add(1)), next)
}

// isAside tells a request for a title or a summary from the conversation itself.
func isAside(body object) bool {
	if _, codex := body["input"]; codex {
		text, _ := body["text"].(object)
		return text["format"] != nil
	}
	tools, _ := body["tools"].([]any)
	return len(tools) == 0
}

func send(w io.Writer, event object) {
	if name, ok := event["type"]; ok {
		fmt.Fprintf(w, "event: %s\n", name)
	}
	fmt.Fprintf(w, "data: %s\n\n", encode(event))
}

func streamAsAnthropic(w io.Writer, id string, next move) {
	block, delta := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}
	reason := "end_turn"
	if next.tool != "" {
		block = object{"type": "tool_use", "id": id, "name": next.tool, "input": object{}}
		delta, reason = object{"type": "input_json_delta", "partial_json": encode(next.input)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	send(w, object{"type": "message_start", "message": object{
		"id":      "msg_" + id,
		"type":    "message",
		"role":    "assistant",
		"model":   "stand-in",
		"content": []any{},
		"usage":   usage,
	}})
	send(w, object{"type": "content_block_start", "index": 0, "content_block": block})
	send(w, object{"type": "content_block_delta", "index": 0, "delta": delta})
	send(w, object{"type": "content_block_stop", "index": 0})
	send(w, object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage})
	send(w, object{"type": "message_stop"})
}

func streamAsOpenAI(w io.Writer, id string, next move) {
	item := object{
		"type":    "message",
		"role":    "assistant",
		"content": []object{{"type": "output_text", "text": "Done."}},
	}
	if script, ok := next.input.(string); ok {
		item = object{"type": "custom_tool_call", "call_id": id, "name": next.tool, "input": script}
	} else if namespace, name, ok := strings.Cut(next.tool, "."); ok {
		item = object{
			"type":      "function_call",
			"call_id":   id,
			"namespace": namespace,
			"name":      name,
			"arguments": encode(next.input),
		}
	}
	send(w, object{"type": "response.created", "response": object{"id": id}})
	send(w, object{"type": "response.output_item.done", "item": item})
	send(w, object{"type": "response.completed", "response": object{"id": id}})
}

func streamAsGoogle(w io.Writer, _ string, next move) {
	part := object{"text": "Done."}
	if next.tool != "" {
		part = object{"functionCall": object{"name": next.tool, "args": next.input}}
	}
	send(w, object{"candidates": []object{
		{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"},
	}})
}

// texts lists the strings in a request's conversation.
func texts(value any) (found []string) {
	switch v := value.(type) {
	case string:
		return []string{v}
	case []any:
		for _, item := range v {
			found = append(found, texts(item)...)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key != "tools" {
				found = append(found, texts(v[key])...)
			}
		}
	}
	return found
}

package agenttool

import (
	"strings"
	"testing"
)

func TestOnlyAToolsOwnWordOfSuccessIsSuccess(t *testing.T) {
	began := map[Name]string{
		Claude: `{"type":"assistant","session_id":"c"}`, Codex: `{"type":"thread.started","thread_id":"c"}`,
		Gemini: `{"type":"init","session_id":"c"}`, Opencode: `{"type":"step_start","sessionID":"c"}`,
	}
	const stopped = `{"type":"step_finish","part":{"reason":"stop","cost":0.5}}`
	for _, c := range []struct {
		tool         Name
		code         int
		last, stderr string
		want         Result
	}{
		{Claude, 0, `{"type":"result","terminal_reason":"completed","total_cost_usd":0.5}`, "", Succeeded},
		{Claude, 0, `{"type":"result","terminal_reason":"aborted_streaming"}`, "", Unsuccessful},
		{Claude, 1, `{"type":"result","is_error":true,"terminal_reason":"max_turns"}`, "", Unsuccessful},
		{Claude, 1, `{"type":"result","is_error":true,"api_error_status":400}`, "", Unsuccessful},
		{Claude, 1, `{"type":"result","is_error":true,"api_error_status":529}`, "", Unavailable},
		{Codex, 0, `{"type":"turn.completed"}`, "", Succeeded},
		{Codex, 1, `{"type":"turn.failed","error":{"message":"bad request"}}`, "", Unsuccessful},
		{Codex, 1, `{"type":"turn.failed","error":{"message":"last status: 429"}}`, "", Unavailable},
		{Gemini, 0, `{"type":"result","status":"success"}`, "", Succeeded},
		{Gemini, geminiTurnLimit, `{"type":"result","status":"error"}`, "", Unsuccessful},
		{Gemini, 1, `{"type":"result","status":"error","error":{"message":"over your quota"}}`, "", Unavailable},
		{Opencode, 0, stopped, "", Succeeded},
		{Opencode, 0, stopped, opencodeAtLimit, Unsuccessful},
		{Opencode, 1, `{"type":"error","error":{"data":{"statusCode":503}}}`, "", Unavailable},
	} {
		judge := func(code int, last string) Outcome {
			stream := strings.NewReader(began[c.tool] + "\nnot JSON\n" + last)
			return RunnerFor(c.tool).Judge(Exit{Code: code, Stdout: stream, Stderr: c.stderr})
		}
		o := judge(c.code, c.last)
		if o.Result != c.want || o.Conversation != "c" {
			t.Errorf("%s after %s: got %+v, want %s", c.tool, c.last, o, c.want)
		}
		if c.want != Succeeded {
			continue
		}
		if priced := o.CostUSD != nil && *o.CostUSD == 0.5; priced != RunnerFor(c.tool).ReportsCost() {
			t.Errorf("%s has the cost %v", c.tool, o.CostUSD)
		}
		for _, cut := range []Outcome{judge(0, c.last[:len(c.last)-1]), judge(-1, c.last)} {
			if cut.Result != Unsuccessful || cut.Conversation != "c" {
				t.Errorf("%s, cut short: got %+v", c.tool, cut)
			}
		}
	}
}

package mcp

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/client"
)

// The clock is synctest's, so the API is a handler that never grants.
func TestAWaitReturnsBeforeAClientGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				t.Errorf("a wait sent %s %s", r.Method, r.URL)
			}
			wait, _ := api.ParseDuration(r.URL.Query().Get("wait"))
			time.Sleep(time.Duration(wait))
			_ = json.NewEncoder(w).Encode(api.ClaimResult{Claim: api.Claim{ID: "clm_1", State: api.StateQueued}})
		})
		w := checkout.Remote(client.Client{URL: "http://in-process", Project: "shop", Transport: inProcess{queue}})
		for _, timeout := range []string{"", "10m"} {
			began := time.Now()
			reply, err := waitClaim(t.Context(), w, waitArguments{Timeout: timeout, oneClaim: oneClaim{Claim: "clm_1"}})
			if waited := time.Since(began); err != nil || reply.Status != "queued" || waited < 30*time.Second ||
				waited >= 50*time.Second {
				t.Errorf("timeout %q: %+v, %v after %s", timeout, reply, err, waited)
			}
		}
	})
}

// The Go client speaks the newest protocol, which has no sessions.
func TestAConnectionKeepsOneAgentOfItsOwn(t *testing.T) {
	empty := http.HandlerFunc(func(w http.ResponseWriter,
		_ *http.Request) {
		_ = json.NewEncoder(w).Encode(api.ClaimList{})
	})
	server := httptest.NewServer(NewHandler(empty))
	defer server.Close()
	agents := map[any]int{}
	for range 2 {
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(),
			&sdk.StreamableClientTransport{Endpoint: server.URL + "?project=shop"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		for range 2 {
			result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "list_claims"})
			if err != nil || result.IsError {
				t.Fatal(result, err)
			}
			agents[result.StructuredContent.(map[string]any)["your_agent"]]++
		}
	}
	if len(agents) != 2 {
		t.Errorf("calls by agent: %v", agents)
	}
}

func TestALongCheckKeepsWhatIsWrong(t *testing.T) {
	checks := make([]api.Check, 100)
	for i := range checks {
		checks[i].Result = api.ResultClean
	}
	checks[99] = api.Check{Result: api.ResultConflict, Files: make([]string, 500), FileCount: 500}
	got := abridge(api.Conflicts{Checks: checks})
	if len(got.Checks) != 1 || len(got.Checks[0].Files) != mostFilesShown || got.Checks[0].FileCount != 500 ||
		len(got.Warnings) != 1 {
		t.Errorf("%+v", got)
	}
}

// Package github reads GitHub's webhooks.
package github

import (
	"bytes"
	"encoding/json"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/forge"
)

// MaxPayloadBytes is the size past which GitHub does not deliver.
const MaxPayloadBytes = 25 << 20

// Webhook is how GitHub delivers.
func Webhook() forge.Webhook {
	return forge.Webhook{
		Forge: api.ProviderGitHub, EventHeader: "X-GitHub-Event", SignatureHeader: "X-Hub-Signature-256",
		Read: func(event, signature string, body []byte) forge.Delivery { return Delivery{event, signature, body} },
	}
}

// Delivery is one request from GitHub.
type Delivery struct {
	Event     string // X-GitHub-Event
	Signature string // X-Hub-Signature-256
	Body      []byte
}

// SignedBy reports whether the body's HMAC-SHA256 under the secret is the signature.
func (d Delivery) SignedBy(secret string) bool {
	signature, isSHA256 := strings.CutPrefix(d.Signature, "sha256=")
	return isSHA256 && forge.IsHMAC(signature, secret, d.Body)
}

// Forge implements forge.Delivery.
func (Delivery) Forge() api.Provider { return api.ProviderGitHub }

// Refusal implements forge.Delivery.
func (Delivery) Refusal() error {
	return api.Fail(api.CodeUnauthenticated, "X-Hub-Signature-256 is wrong, or this is not a GitHub project")
}

// Signed implements forge.Delivery. The delivery's own id is not signed, so it cannot tell a repeat.
func (d Delivery) Signed() []byte { return d.Body }

type repository struct {
	ID            json.Number
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
}

func (r repository) neutral() forge.Repository {
	return forge.Repository{ID: r.ID.String(), Name: r.FullName, DefaultBranch: r.DefaultBranch}
}

// moment is a time that GitHub gives in Unix seconds in some events, and as a string in others.
type moment struct{ time.Time }

func (m *moment) UnmarshalJSON(data []byte) error {
	if seconds, err := strconv.ParseInt(string(data), 10, 64); err == nil {
		m.Time = time.Unix(seconds, 0)
		return nil
	}
	return m.Time.UnmarshalJSON(data)
}

type pushPayload struct {
	Ref           string
	Before, After api.Commit
	Deleted       bool
	Repository    struct {
		repository
		PushedAt moment `json:"pushed_at"`
	}
}

type pullPayload struct {
	Action     string
	Number     int
	Before     api.Commit
	Repository repository
	Pull       struct {
		State     string
		Merged    bool
		MergedAs  api.Commit `json:"merge_commit_sha"`
		UpdatedAt time.Time  `json:"updated_at"`
		Head      struct {
			Ref  string
			SHA  api.Commit
			Repo repository // null once a fork is deleted
		}
		Base struct{ Ref string }
	} `json:"pull_request"`
	Changes struct{ Base *struct{} }
}

type repositoryPayload struct {
	Repository repository
	Changes    struct {
		Repository struct{ Name struct{ From string } }
	}
}

// Update implements forge.Delivery.
func (d Delivery) Update() (forge.Update, error) {
	switch d.Event {
	case "push":
		return read[pushPayload](d)
	case "pull_request":
		return read[pullPayload](d)
	case "repository", "ping":
		return read[repositoryPayload](d)
	}
	return forge.Update{}, nil
}

// read takes both of the content types that a webhook can be set to.
func read[Payload interface{ update() forge.Update }](d Delivery) (_ forge.Update, err error) {
	body := d.Body
	if bytes.HasPrefix(body, []byte("payload=")) {
		var form url.Values
		form, err = url.ParseQuery(string(body))
		body = []byte(form.Get("payload"))
	}
	var payload Payload
	if err == nil {
		err = json.Unmarshal(body, &payload)
	}
	if err != nil {
		return forge.Update{}, api.Invalid("body", "is not a %s payload: %v", d.Event, err)
	}
	return payload.update(), nil
}

func (p repositoryPayload) update() forge.Update {
	r := p.Repository.neutral()
	if from := p.Changes.Repository.Name.From; from != "" {
		r.FormerName = path.Join(path.Dir(r.Name), from)
	}
	return forge.Update{Repository: r}
}

func (p pushPayload) update() forge.Update {
	u := forge.Update{Repository: p.Repository.neutral()}
	if branch, isBranch := strings.CutPrefix(p.Ref, "refs/heads/"); isBranch {
		u.Change, u.Branch, u.Before, u.Head, u.At = forge.Pushed, branch, p.Before, p.After, p.Repository.PushedAt.Time
		if p.Deleted {
			u.Change, u.Head = forge.Deleted, p.Before
		}
	}
	return u
}

func (p pullPayload) update() forge.Update {
	u := forge.Update{
		Repository: p.Repository.neutral(), Branch: p.Pull.Head.Ref, Before: p.Before, Head: p.Pull.Head.SHA,
		At: p.Pull.UpdatedAt, Pull: p.Number, Target: p.Pull.Base.Ref,
	}
	if p.Pull.Head.Repo.FullName != p.Repository.FullName {
		u.ForkRef = "pull/" + strconv.Itoa(p.Number)
	}
	switch {
	case p.Action == "closed" && p.Pull.Merged:
		u.Change, u.MergedAs = forge.Merged, p.Pull.MergedAs
	case p.Action == "closed":
		u.Change = forge.Declined
	case p.Action == "opened" || p.Action == "reopened" || p.Action == "synchronize",
		p.Action == "edited" && p.Changes.Base != nil && p.Pull.State != "closed":
		u.Change = forge.Pushed
	}
	return u
}

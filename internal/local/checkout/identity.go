package checkout

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/local/secrets"
	"github.com/overlane/overlane/internal/text"
)

// stateDir is where this worktree, or a user outside any, keeps its identity and secrets.
func (w *Workspace) stateDir() string {
	if w.Repo == nil {
		return w.Home.Path("outside")
	}
	return worktreeState(w.Repo)
}

func (w *Workspace) agentName(named string, tool agenttool.Tool) (string, error) {
	if named = strings.TrimSpace(named); named != "" {
		return named, text.Name("agent", named)
	}
	folder := "outside"
	if w.Repo != nil && w.Repo.Root != "" {
		folder = filepath.Base(w.Repo.Root)
	}
	name, err := keptName(filepath.Join(w.stateDir(), "agent"), folder)
	if mainCheckout := w.Repo == nil || w.Repo.GitDir == w.Repo.CommonDir; mainCheckout && tool.Conversation != "" {
		name += conversationSuffix(tool)
	}
	return name, err
}

func conversationSuffix(tool agenttool.Tool) string { return "-" + home.Digest(tool.Conversation, 8) }

// IsConversation reports whether the agent is just one conversation, and so ends with it.
func (w *Workspace) IsConversation(tool agenttool.Tool) bool {
	return tool.Conversation != "" && strings.HasSuffix(w.Client.Agent, conversationSuffix(tool))
}

// IsPerson reports whether nothing marks the caller as an agent: no tool, no name and no worktree of its own.
func (w *Workspace) IsPerson() bool {
	if w.Client.AsAgent || w.Repo == nil || w.Repo.GitDir != w.Repo.CommonDir {
		return false
	}
	return w.Client.Agent == w.checkoutsName()
}

// checkoutsName is the name of the checkout's own agent, or "" if it has none yet.
func (w *Workspace) checkoutsName() string {
	kept, _ := os.ReadFile(filepath.Join(w.stateDir(), "agent"))
	return strings.TrimSpace(string(kept))
}

// HasConversation reports whether another agent is a conversation in this very checkout.
func (w *Workspace) HasConversation(agent string) bool {
	if w.Repo == nil || agent == w.Client.Agent {
		return false
	}
	name := w.checkoutsName()
	return name != "" && strings.HasPrefix(agent, name+"-")
}

// KeysOf returns another agent's keyring in this worktree.
func (w *Workspace) KeysOf(agent string) secrets.Keyring { return secrets.Open(w.stateDir(), agent) }

// KeysElsewhere returns this agent's keyrings in the repository's other worktrees.
func (w *Workspace) KeysElsewhere() (keyrings []secrets.Keyring) {
	if w.Repo == nil {
		return nil
	}
	for _, gitDir := range append(find(w.Repo.CommonDir, "worktrees/*"), w.Repo.CommonDir) {
		if gitDir != w.Repo.GitDir {
			keyrings = append(keyrings, secrets.Open(stateIn(gitDir), w.Client.Agent))
		}
	}
	return keyrings
}

// keptName returns the name in a file, made the first time from a folder's name and
// random letters.
func keptName(path, folder string) (string, error) {
	kept, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createOnce(path, readable(folder)+"-"+strings.ToLower(rand.Text()[:6])); err == nil {
			kept, err = os.ReadFile(path)
		}
	}
	name := strings.TrimSpace(string(kept))
	if err == nil && name == "" {
		err = errors.New("it is empty; remove it")
	}
	if err != nil {
		return "", fmt.Errorf("keeping a name in %s: %w", path, err)
	}
	return name, nil
}

// createOnce links a finished file into place, so that of many first commands one wins
// and none reads half a name.
func createOnce(path, content string) error {
	draft := path + "." + rand.Text()
	if err := home.WritePrivate(draft, content+"\n"); err != nil {
		return err
	}
	defer os.Remove(draft)
	if err := os.Link(draft, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func readable(folder string) string {
	const longest = 60
	letters := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || unicode.IsSpace(r) {
			return '-'
		}
		return r
	}, folder))
	return string(letters[:min(len(letters), longest)])
}

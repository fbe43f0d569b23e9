package checkout

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/home"
)

// A conversation whose end was never announced is forgotten after this.
const keepConversations = 14 * 24 * time.Hour

// Place is where, and as whom, a conversation acts.
type Place struct {
	Dir  string         `json:"dir"`
	Tool agenttool.Tool `json:"tool"`
}

// Conversation is what the hooks of one conversation of a coding tool leave for each
// other and for its MCP server. These are hints, a file each, so failing to keep one is no error.
type Conversation struct{ dir string }

const (
	commandPrefix = "command-"
	toldPrefix    = "told-"
	visitPrefix   = "visit-"
	callPrefix    = "call-"
	noticePrefix  = "notice-"
)

// ConversationIn returns the record of the conversation with an id.
func ConversationIn(state home.Dir, id string) Conversation {
	return Conversation{dir: state.Path("conversations", home.Digest(id, 16))}
}

func (c Conversation) write(name string, content []byte) {
	// Postgres's own user has to pass through the home directory, so that is not private.
	if home.MakePrivate(filepath.Dir(c.dir)) == nil {
		_ = home.WritePrivate(filepath.Join(c.dir, name), string(content))
	}
}

// find is filepath.Glob below a directory whose own name is not read as a pattern.
func find(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

func readPlace(path string) (p Place, ok bool) {
	data, err := os.ReadFile(path)
	return p, err == nil && json.Unmarshal(data, &p) == nil
}

func visitName(w *Workspace) string { return visitPrefix + home.Digest(w.Keys.Dir(), 16) }

// Visit notes that the conversation has just edited in a workspace.
func (c Conversation) Visit(w *Workspace, tool agenttool.Tool) {
	if now := time.Now(); os.Chtimes(filepath.Join(c.dir, visitName(w)), now, now) != nil {
		encoded, _ := json.Marshal(Place{Dir: w.Repo.Root, Tool: tool})
		c.write(visitName(w), encoded)
	}
}

// Places lists where the conversation has edited.
func (c Conversation) Places() (places []Place) {
	for _, path := range find(c.dir, visitPrefix+"*") {
		if p, ok := readPlace(path); ok {
			places = append(places, p)
		}
	}
	return places
}

// Shares reports whether another conversation has edited as a workspace's agent since a time.
func (c Conversation) Shares(w *Workspace, since time.Time) bool {
	for _, path := range find(filepath.Dir(c.dir), "*/"+visitName(w)) {
		if info, err := os.Stat(path); err == nil && filepath.Dir(path) != c.dir && !info.ModTime().Before(since) {
			return true
		}
	}
	return false
}

// Announce says where the MCP call with an id comes from. The MCP server cannot know: it
// keeps the directory and the conversation id that it was started with.
func (c Conversation) Announce(call string, from Place) {
	if call == "" {
		return
	}
	encoded, _ := json.Marshal(from)
	c.write(callPrefix+home.Digest(call, 16), encoded)
}

// Announced returns, once, where a hook said that an MCP call comes from.
func Announced(state home.Dir, call string) (Place, bool) {
	for _, path := range find(state.Path("conversations"), "*/"+callPrefix+home.Digest(call, 16)) {
		if p, ok := readPlace(path); ok {
			_ = os.Remove(path)
			return p, true
		}
	}
	return Place{}, false
}

// BeginCommand notes the time at which a shell command begins, by the clock that dates files.
func (c Conversation) BeginCommand(call string) {
	c.write(commandPrefix+home.Digest(call, 16), []byte(call+"\n"))
}

// EndCommand returns when a shell command began, if that was noted.
func (c Conversation) EndCommand(call string) (began time.Time, noted bool) {
	path := filepath.Join(c.dir, commandPrefix+home.Digest(call, 16))
	info, err := os.Stat(path)
	if err != nil {
		return began, false
	}
	_ = os.Remove(path)
	return info.ModTime(), true
}

// Told reports whether the conversation has had a notice before, and notes that it has now. One
// that cannot be noted counts as told, so that nothing is repeated for ever.
func (c Conversation) Told(notice string) bool {
	name := toldPrefix + home.Digest(notice, 16)
	_, before := os.Stat(filepath.Join(c.dir, name))
	c.write(name, nil)
	_, after := os.Stat(filepath.Join(c.dir, name))
	return before == nil || after != nil
}

// Postpone keeps notices for a hook that can deliver them. Equal ones are kept once.
func (c Conversation) Postpone(notices []string) {
	for _, notice := range notices {
		c.write(noticePrefix+home.Digest(notice, 16), []byte(notice))
	}
}

// Postponed returns the kept notices, each to one caller.
func (c Conversation) Postponed() (notices []string) {
	for _, path := range find(c.dir, noticePrefix+"*") {
		if notice, _ := os.ReadFile(path); len(notice) > 0 && os.Remove(path) == nil {
			notices = append(notices, string(notice))
		}
	}
	return notices
}

// Forget removes the record, and those of conversations that were abandoned long ago.
func (c Conversation) Forget() {
	for _, dir := range find(filepath.Dir(c.dir), "*") {
		if info, err := os.Stat(dir); err == nil && (dir == c.dir || time.Since(info.ModTime()) > keepConversations) {
			_ = os.RemoveAll(dir)
		}
	}
}

// Locate finds the worktree around an absolute path, which need not exist, and the path's
// name in it. It runs no git, and follows symbolic links, as a write does.
func Locate(path string) (root, name string, ok bool) {
	missing := ""
	for path = filepath.Clean(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
			break
		}
		missing = filepath.Join(filepath.Base(path), missing)
	}
	for root = path; filepath.Base(root) != ".git"; root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			name, err := filepath.Rel(root, filepath.Join(path, missing))
			return root, filepath.ToSlash(name), err == nil
		}
		if root == filepath.Dir(root) {
			break
		}
	}
	return "", "", false
}

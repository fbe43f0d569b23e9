package checkout

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	// restFile has how the conversation came to rest, and is absent while it works.
	restFile = "rest"
	stopped  = "stopped"
	ended    = "ended"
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

// visit is a place, and the agent that the conversation is there.
type visit struct {
	Place
	Agent string `json:"agent,omitempty"`
}

func readVisit(path string) (v visit, ok bool) {
	data, err := os.ReadFile(path)
	return v, err == nil && json.Unmarshal(data, &v) == nil
}

// visitsTo begins the names of a workspace's visits, of which there is one for each branch.
func visitsTo(w *Workspace) string { return visitPrefix + home.Digest(w.Keys.Dir(), 16) }

func visitName(w *Workspace, branch string) string {
	return visitsTo(w) + "-" + home.Digest(branch, 16)
}

// Visit notes that the conversation has just edited or claimed in a workspace.
func (c Conversation) Visit(w *Workspace, tool agenttool.Tool) {
	name := visitName(w, w.Repo.Branch)
	if now := time.Now(); os.Chtimes(filepath.Join(c.dir, name), now, now) != nil {
		encoded, _ := json.Marshal(visit{Place{Dir: w.Repo.Root, Tool: tool}, w.Client.Agent})
		c.write(name, encoded)
	}
}

// Visited reports whether the conversation has worked in a workspace.
func (c Conversation) Visited(w *Workspace) bool { return len(find(c.dir, visitsTo(w)+"*")) > 0 }

// WorkedOn reports whether the conversation has worked on a branch in a workspace.
func (c Conversation) WorkedOn(w *Workspace, branch string) bool {
	return len(find(c.dir, visitName(w, branch))) > 0
}

// Places lists where the conversation has worked.
func (c Conversation) Places() (places []Place) {
	for _, path := range find(c.dir, visitPrefix+"*") {
		if v, ok := readVisit(path); ok && !slices.Contains(places, v.Place) {
			places = append(places, v.Place)
		}
	}
	return places
}

// WorktreeOf returns where the conversation has worked as an agent, or "".
func (c Conversation) WorktreeOf(agent string) string {
	for _, path := range find(c.dir, visitPrefix+"*") {
		if v, ok := readVisit(path); ok && v.Agent == agent {
			return v.Dir
		}
	}
	return ""
}

// Shares reports whether another conversation, which has not ended, has worked as a workspace's agent since a time.
func (c Conversation) Shares(w *Workspace, since time.Time) bool {
	for _, path := range find(filepath.Dir(c.dir), "*/"+visitsTo(w)+"*") {
		other := Conversation{dir: filepath.Dir(path)}
		info, err := os.Stat(path)
		if err == nil && other != c && !info.ModTime().Before(since) && other.rest() != ended {
			return true
		}
	}
	return false
}

func (c Conversation) rest() string {
	how, _ := os.ReadFile(filepath.Join(c.dir, restFile))
	return string(how)
}

// Stop notes that the model has ended its turn of its own accord.
func (c Conversation) Stop() { c.write(restFile, []byte(stopped)) }

// GoOn notes that something has happened since the last stop.
func (c Conversation) GoOn() { _ = os.Remove(filepath.Join(c.dir, restFile)) }

// Succeeded reports whether the model's own stop is the last thing that happened. After a
// crash, an interrupt or the turn limit it is not.
func (c Conversation) Succeeded() bool { return c.rest() == stopped }

// Suspend ends a conversation and keeps where it worked, since it may be resumed to finish that.
func (c Conversation) Suspend() {
	for _, path := range find(c.dir, toldPrefix+"*") {
		_ = os.Remove(path)
	}
	c.write(restFile, []byte(ended))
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
		if v, ok := readVisit(path); ok {
			_ = os.Remove(path)
			return v.Place, true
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

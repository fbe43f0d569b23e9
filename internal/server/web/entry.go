package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
)

// entry is a branch as the template "entry" draws it.
type entry struct {
	api.Entry
	Page *frame
	// Took is the time from its offer to its landing.
	Took time.Duration
	// From is the page to which its controls lead back.
	From string
}

func (e entry) advises(verb api.Verb) bool { return e.Action != nil && e.Action.Verb == verb }

// Holdable, Approvable and Bumpable tell which controls would do something.
func (e entry) Holdable() bool   { return e.Hold == nil && e.State != api.EntryLanded }
func (e entry) Approvable() bool { return e.advises(api.DoQueueApprove) }
func (e entry) Bumpable() bool   { return e.Position > 1 }

// Resume names what resuming would do, or is "".
func (e entry) Resume() string {
	switch {
	case e.Hold != nil:
		return "Resume"
	case e.State.NeedsAuthor():
		return "Try again"
	case e.advises(api.DoQueueResume):
		return "Offer"
	}
	return ""
}

// Command is the next one, unless a control or a link stands for it.
func (e entry) Command() string {
	if strings.HasPrefix(e.Next, string(api.DoQueue)) {
		return ""
	}
	return e.Next
}

// PullLink addresses a pull request, or is "" if the project is not named after its repository on a forge.
func (v *visit) PullLink(number int) string {
	host, repository, _ := strings.Cut(v.Project, "/")
	if !strings.Contains(host, ".") || !strings.Contains(repository, "/") {
		return ""
	}
	project := v.Projects[slices.IndexFunc(v.Projects, func(p api.Project) bool { return p.Name == v.Project })]
	kinds := map[api.Provider]string{api.ProviderGitHub: "pull", api.ProviderGitea: "pulls"}
	// Both forges lead from an issue's address to the pull request of that number.
	kind := cmp.Or(kinds[project.Provider], "issues")
	return fmt.Sprintf("https://%s/%s/%d", v.Project, kind, number)
}

package web

import (
	"net/http"
	"strconv"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/service"
)

// longestPoll is how long a live page's times may stand still. live.js takes a longer silence for a fault.
const longestPoll = 10 * time.Second

// snapshot comes before a live page's other reads, so that no change falls between them and its poll.
func (v *visit) snapshot() (service.Snapshot, error) {
	return v.Service.Snapshot(v.r.Context(), v.Access, service.ToRead)
}

// liveFrame is frame for a page that follows the project. One that shows a fault in a form stands still.
func (v *visit) liveFrame(title, section string, at service.Snapshot) frame {
	f := v.frame(title, section, at.Now)
	if v.status == http.StatusOK {
		f.Changes = v.poll(at, longestPoll)
	}
	return f
}

func (v *visit) poll(at service.Snapshot, longest time.Duration) string {
	return v.Link("/changes", "after", strconv.FormatInt(at.LastEvent, 10), "wait", longest.String())
}

// awaitChange is the long poll that tells a live page when to fetch itself again.
func awaitChange(v *visit) error {
	f := v.queried("changes")
	var wait api.Duration
	if err := f.duration("wait", &wait); err != nil {
		return err
	}
	err := v.Service.Log.AwaitChange(v.r.Context(), v.Access, int64(f.position("after")), time.Duration(wait))
	if err == nil {
		v.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

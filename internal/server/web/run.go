package web

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
)

type runPage struct {
	frame
	Run api.VerifyRun
	// Window is nil while the page shows a search.
	Window *window
	Found  search
}

func outcomeOf(r api.VerifyRun) string { return strings.ReplaceAll(string(r.Outcome), "_", " ") }

// took is how long a run lasted or has lasted. That is unknown, and zero, for one whose lander fell silent.
func took(r api.VerifyRun, now time.Time) time.Duration {
	if r.Outcome != api.RunRunning {
		now = r.StartedAt
	}
	return cmp.Or(r.EndedAt, now).Sub(r.StartedAt)
}

// readRun gives the run that the address names, with all that is kept of its output.
func (v *visit) readRun() (api.VerifyRun, string, error) {
	id, err := strconv.ParseInt(v.r.PathValue("run"), 10, 64)
	if err != nil {
		return api.VerifyRun{}, "", api.Fail(api.CodeNotFound, "a run is named by its number")
	}
	var output strings.Builder
	var run api.VerifyRun
	// It stops at the length that it first saw, since a loud command could print faster than this reads.
	for offset := int64(0); offset == 0 || offset < run.Bytes; {
		part, err := v.Service.Queue.Output(v.r.Context(), v.Access, api.RunID(id), offset)
		if offset == 0 {
			run = part.Run
			output.Grow(int(min(run.Bytes, api.MaxRunOutputBytes)))
		}
		if err != nil || part.Next == offset {
			return run, output.String(), err
		}
		if part.Dropped > 0 {
			fmt.Fprintf(&output, "\n\x1b[m[%d bytes were dropped here]\n", part.Dropped)
		}
		output.Write(part.Output)
		offset = part.Next
	}
	return run, output.String(), nil
}

func showRun(v *visit) error {
	at, err := v.snapshot()
	if err != nil {
		return err
	}
	run, output, err := v.readRun()
	if err != nil {
		return err
	}
	f := v.queried("search")
	page := runPage{frame: v.frame(fmt.Sprint("Run ", run.ID), "/landing", at.Now), Run: run}
	if run.Outcome == api.RunRunning {
		// Output is no event, so the page asks again soon.
		page.Changes = v.poll(at, time.Second)
	}
	switch {
	case f.Any("q"):
		page.Found = find(output, f.Value("q"))
	case f.Any("from"):
		page.Window = windowFrom(output, f.position("from"))
	case f.Any("to"):
		page.Window = windowTo(output, f.position("to"))
	default:
		page.Window = windowTo(output, len(output))
		page.Window.Tail = true
	}
	return v.render("run", page)
}

func downloadOutput(v *visit) error {
	run, output, err := v.readRun()
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	v.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="run-%d.log"`, run.ID))
	_, _ = v.w.Write([]byte(output)) // An error means that the browser has gone.
	return nil
}

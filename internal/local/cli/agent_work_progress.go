package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

// workProgress keeps a live line for each task under way on a terminal. Elsewhere it prints each change.
type workProgress struct {
	out           *printer
	stopRedrawing func()

	mu          sync.Mutex
	doing       map[string]doing
	left, drawn int
}

type doing struct {
	what  string
	since time.Time
}

func newWorkProgress(a *app, tasks int) *workProgress {
	p := &workProgress{out: a.err, doing: map[string]doing{}, left: tasks, stopRedrawing: func() {}}
	if p.out.width > 0 {
		p.stopRedrawing = every(time.Second/4, func() { p.redraw(func() {}) })
	}
	return p
}

func (p *workProgress) show(task, what string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.doing[task].what == what {
		return
	}
	if p.doing[task] = (doing{what, time.Now()}); p.out.width == 0 {
		p.out.line("%s %s", task, what)
	}
}

func (p *workProgress) ended(r api.TaskResult) {
	p.redraw(func() {
		delete(p.doing, r.Name)
		p.left--
		p.out.line("%s %s", r.Name, styleOfTask(r))
	})
}

func (p *workProgress) warn(warning string) {
	p.redraw(func() { p.out.line("%s %s", yellow("warning:"), warning) })
}

func (p *workProgress) stop() {
	p.stopRedrawing()
	p.redraw(func() { clear(p.doing) })
}

// redraw prints what is to stay above the live lines.
func (p *workProgress) redraw(above func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// Line by line, since some terminals keep a screen that is cleared whole.
	fmt.Fprint(p.out.w, strings.Repeat("\r\x1b[A\x1b[K", p.drawn))
	above()
	file, isFile := p.out.w.(*os.File)
	if p.drawn = 0; !isFile || p.out.width == 0 || len(p.doing) == 0 {
		return
	}
	// A line that wrapped or scrolled off could not be replaced.
	width, height, err := term.GetSize(int(file.Fd()))
	if err != nil || width < 2 || height < 3 {
		width, height = p.out.width, 24
	}
	names := slices.Sorted(maps.Keys(p.doing))
	for _, name := range names[:min(len(names), height-2)] {
		d := p.doing[name]
		line := fmt.Sprintf("%6s  %s %s", text.Span(time.Since(d.since).Truncate(time.Second)), name, d.what)
		p.out.line("%s", shorten(text.Escape(line), width-1))
		p.drawn++
	}
	if more := p.left - p.drawn; more > 0 {
		p.out.line("%s", dim(shorten(fmt.Sprintf("        and %d more", more), width-1)))
		p.drawn++
	}
}

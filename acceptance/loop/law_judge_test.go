package loop

import (
	"fmt"
	"slices"
	"strings"
)

// The judge knows what one shared checkout would hold, and which commits the game has made. It asks git for files and
// subjects, and takes nothing from Overlane but the names of the branches that it says it has landed.

const (
	sections  = 3
	wholeFile = -1
)

// text is a file's content, and is empty when there is no such file. It has sections, whose first and last lines never
// change. No line is in two files, so git pairs lines and finds renames in only one way.
type text string

func newText(mark string) (t text) {
	for i := range sections {
		t += text(fmt.Sprintf("%[1]s begin %[2]d\n%[1]s body %[2]d\n%[1]s end %[2]d\n%[1]s gap %[2]d\n", mark, i))
	}
	return t
}

func (t text) lines() []string { return slices.Collect(strings.Lines(string(t))) }

// mark tells a file from an earlier one of the same name.
func (t text) mark() string {
	mark, _, _ := strings.Cut(string(t), " ")
	return mark
}

// bounds gives the indexes of a section's first and last lines, or -1.
func (t text) bounds(section int) (first, last int) {
	return slices.Index(t.lines(), fmt.Sprintf("%s begin %d\n", t.mark(), section)),
		slices.Index(t.lines(), fmt.Sprintf("%s end %d\n", t.mark(), section))
}

func (t text) body(section int) []string {
	first, last := t.bounds(section)
	return t.lines()[first+1 : last]
}

func (t text) withBody(section int, body []string) text {
	first, last := t.bounds(section)
	return text(strings.Join(slices.Replace(t.lines(), first+1, last, body...), ""))
}

// part is all of the text, or one section of it.
func (t text) part(section int) text {
	if first, last := t.bounds(section); first >= 0 && last > first {
		return text(strings.Join(t.lines()[first:last+1], ""))
	}
	return t
}

// brief leaves out the lines that no edit touches.
func (t text) brief() string {
	if t == "" {
		return "no file"
	}
	var kept []string
	for _, line := range t.lines() {
		if !strings.Contains(line, " gap ") && !strings.Contains(line, " end ") {
			kept = append(kept, strings.TrimSpace(strings.Replace(line, t.mark()+" begin ", "§", 1)))
		}
	}
	return "[" + strings.Join(kept, ", ") + "]"
}

type fate string

const (
	unlanded fate = "has not landed"
	replaced fate = "was rewritten by hand"
	squashed fate = "landed in a squash"
	whole    fate = "landed as a commit"
)

// work is one of the game's commits, with all the copies that are made of it.
type work struct {
	subject string
	owner   *player
	turn    *turn
	files   []string
	fate    fate
}

type judge struct {
	files map[string]text
	// before is each file as it was before its last edit.
	before map[string]text
	works  []*work
	// pressedIn has the commits that a merge button brought in with merges, over which Overlane had no say.
	pressedIn map[string]bool
}

func (j *judge) set(name string, content text) {
	j.before[name], j.files[name] = j.files[name], content
}

func (j *judge) workCalled(subject string) *work {
	if i := slices.IndexFunc(j.works, func(w *work) bool { return w.subject == subject }); i >= 0 {
		return j.works[i]
	}
	return nil
}

func (j *judge) hasUnlandedWork(name string) bool {
	return slices.ContainsFunc(
		j.works,
		func(w *work) bool { return w.fate == unlanded && slices.Contains(w.files, name) },
	)
}

// settle records that a branch has landed, and returns the files of its work.
func (j *judge) settle(p *player, as fate) (files []string) {
	for _, w := range j.works {
		if w.owner == p && w.fate == unlanded {
			w.fate, files = as, append(files, w.files...)
		}
	}
	return files
}

// faultInHistory looks through the base's commits, each a hash and a subject.
func (j *judge) faultInHistory(log []logEntry) string {
	all, byOverlane := map[string]int{}, map[string]int{}
	for _, c := range log {
		if all[c.subject]++; j.pressedIn[c.hash] {
			continue
		}
		byOverlane[c.subject]++
		if strings.Contains(c.subject, "Leave behind") || strings.Contains(c.subject, "to build on") {
			return fmt.Sprintf("the base has the helper commit %q", c.subject)
		}
	}
	for _, w := range j.works {
		most := 1
		if w.fate == unlanded || w.fate == replaced {
			most = 0
		}
		if byOverlane[w.subject] > most || w.fate == whole && all[w.subject] == 0 {
			return fmt.Sprintf("%q %s, and is in the base's history %d times", w.subject, w.fate, all[w.subject])
		}
	}
	return ""
}

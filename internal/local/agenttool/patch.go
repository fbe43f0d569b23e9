package agenttool

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// patchEdits reads the format of apply_patch, which OpenAI's models write in whichever tool they run:
//
//	*** Add File: PATH
//	*** Delete File: PATH
//	*** Update File: PATH
//	*** Move to: PATH
//	@@ a line to find first
//	 context, -removed and +added lines
//
// Space is allowed around a header, except within an update, where a leading space marks context.
func patchEdits(patch string) (edits []Edit) {
	var updating *update
	for line := range strings.Lines(patch) {
		line = strings.TrimRight(line, "\r\n")
		header, path, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if updating != nil && strings.HasPrefix(line, " ") {
			header = ""
		}
		edit := Edit{Path: strings.TrimSpace(path)}
		switch header {
		case "*** Update File":
			updating = &update{}
			edit.apply = updating.apply
			edits = append(edits, edit)
		case "*** Move to":
			edits = append(edits, edit)
			if updating != nil {
				updating.moved = true
			}
		case "*** Add File", "*** Delete File":
			updating, edits = nil, append(edits, edit)
		case "*** End Patch":
			updating = nil
		default:
			if updating != nil {
				updating.add(line)
			}
		}
	}
	return edits
}

// shellEdits finds a patch that a shell command gives to apply_patch, perhaps after a cd.
func shellEdits(command string) []Edit {
	start := strings.Index(command, "*** Begin Patch")
	if start < 0 {
		return nil
	}
	const invocation = `(?:^|[\n;&|])\s*(?:cd\s+('[^']*'|"[^"]*"|\S+)\s*&&\s*)?apply_?patch\s*(?:<<-?\s*\S+\s*|['"])$`
	match := regexp.MustCompile(invocation).FindStringSubmatch(command[:start])
	if match == nil {
		return nil
	}
	edits := patchEdits(command[start:])
	for i, edit := range edits {
		if !filepath.IsAbs(edit.Path) {
			edits[i].Path = filepath.Join(strings.Trim(match[1], `'"`), edit.Path)
		}
	}
	return edits
}

// update is a patch's changes to one file.
type update struct {
	hunks []hunk
	moved bool
}

type hunk struct {
	after string
	// lines each begin with a space, a minus or a plus.
	lines []string
	atEnd bool
}

func (u *update) add(line string) {
	after, begins := strings.CutPrefix(line, "@@")
	if begins || len(u.hunks) == 0 {
		u.hunks = append(u.hunks, hunk{})
	}
	switch h := &u.hunks[len(u.hunks)-1]; {
	case begins:
		h.after = strings.TrimSpace(after)
	case line == "*** End of File":
		h.atEnd = true
	case line == "":
		h.lines = append(h.lines, " ")
	default:
		h.lines = append(h.lines, line)
	}
}

func (u *update) apply(before string) (string, bool) {
	end := "\n"
	if strings.Contains(before, "\r\n") {
		end = "\r\n"
	}
	// The tool ends the last line, which is a change to it.
	if before != "" && !strings.HasSuffix(before, "\n") {
		before += end
	}
	rest := slices.Collect(strings.Lines(before))
	var after strings.Builder
	keep := func(count int) {
		after.WriteString(strings.Join(rest[:count], ""))
		rest = rest[count:]
	}
	for _, h := range u.hunks {
		start := h.find(rest)
		if start < 0 {
			return "", false
		}
		keep(start)
		for _, line := range h.lines {
			switch line[0] {
			case '+':
				after.WriteString(line[1:] + end)
			case '-':
				rest = rest[1:]
			default:
				keep(1)
			}
		}
	}
	keep(len(rest))
	return after.String(), !u.moved
}

// find returns where the hunk begins, or -1 if its lines are not there exactly.
func (h hunk) find(lines []string) int {
	from := 0
	if h.after != "" {
		from = 1 + slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == h.after })
		if from == 0 {
			return -1
		}
	}
	old := slices.DeleteFunc(slices.Clone(h.lines), func(line string) bool { return line[0] == '+' })
	switch {
	case len(h.lines) == 0:
		return from
	case len(old) == 0 || h.atEnd:
		from = max(from, len(lines)-len(old))
	}
	for ; from+len(old) <= len(lines); from++ {
		if slices.EqualFunc(old, lines[from:from+len(old)], func(wanted, line string) bool {
			return wanted[1:] == strings.TrimRight(line, "\r\n")
		}) {
			return from
		}
	}
	return -1
}

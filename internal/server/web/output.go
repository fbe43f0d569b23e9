package web

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// A page has a window of a run's output, so that a tab never has more to lay out than this.
const (
	mostLinesShown = 1000
	mostBytesShown = 128 << 10
	mostFoundShown = 200
)

// line is a line of output, numbered from 1.
type line struct {
	Number int
	Spans  []span
}

// window is a stretch of output, by its bytes.
type window struct {
	From, To int
	Lines    []line
	// More says that the output goes on after it, and Tail that it follows the output's end.
	More, Tail bool
}

func runeStart(s string, at int) int {
	for least := at - utf8.UTFMax; at > max(0, least) && at < len(s) && !utf8.RuneStart(s[at]); {
		at--
	}
	return at
}

// windowFrom and windowTo take whole lines, unless one is longer than a window.
func windowFrom(output string, from int) *window {
	from = runeStart(output, min(from, len(output)))
	to, lines := from, 0
	for l := range strings.Lines(output[from:]) {
		if lines++; lines > mostLinesShown || to+len(l)-from > mostBytesShown {
			break
		}
		to += len(l)
	}
	if lines <= mostLinesShown && to-from < mostBytesShown/2 {
		to = runeStart(output, min(len(output), from+mostBytesShown))
	}
	return windowOf(output, from, to)
}

func windowTo(output string, to int) *window {
	to = runeStart(output, min(to, len(output)))
	from, lines := to, 0
	for ; from > 0 && lines < mostLinesShown; lines++ {
		start := strings.LastIndexByte(output[:from-1], '\n') + 1
		if to-start > mostBytesShown {
			break
		}
		from = start
	}
	if lines < mostLinesShown && to-from < mostBytesShown/2 {
		from = runeStart(output, max(0, to-mostBytesShown))
	}
	return windowOf(output, from, to)
}

func windowOf(output string, from, to int) *window {
	w := &window{From: from, To: to, More: to < len(output)}
	var p pen
	// A colour that was set further back than a window is lost.
	p.write(output[max(0, from-mostBytesShown):from], func(string) {})
	number := strings.Count(output[:from], "\n")
	for raw := range strings.Lines(output[from:to]) {
		number++
		w.Lines = append(w.Lines, line{number, p.spans(raw)})
	}
	return w
}

// coloured is for the short end of an output.
func coloured(output string) []line { return windowTo(output, len(output)).Lines }

// search is the lines of a whole output that have some text, in any case.
type search struct {
	Lines []found
	Total int
}

// found is a line around its first match. From is where a window starts that shows it.
type found struct {
	line
	From int
}

func find(output, wanted string) (s search) {
	const context, before = 120, 2000
	wanted = strings.ToValidUTF8(wanted, "\ufffd")
	lower, exact := strings.ToLower(wanted), regexp.MustCompile("(?i)"+regexp.QuoteMeta(wanted))
	number, offset := 0, 0
	for raw := range strings.Lines(output) {
		start := offset
		number, offset = number+1, offset+len(raw)
		plain := plainLine(raw)
		if !strings.Contains(strings.ToLower(plain), lower) {
			continue
		}
		if s.Total++; s.Total > mostFoundShown {
			continue
		}
		at := append(exact.FindStringIndex(plain), 0, 0)
		f := found{line{number, []span{
			{Text: legible(plain[runeStart(plain, max(0, at[0]-context)):at[0]])},
			{Text: legible(plain[at[0]:at[1]]), Class: "match"},
			{Text: legible(plain[at[1]:runeStart(plain, min(len(plain), at[1]+context))])},
		}}, start}
		if len(raw) > mostBytesShown/2 {
			f.From += max(0, max(at[0], strings.Index(raw, plain[at[0]:at[1]]))-before)
		} else {
			for range 20 {
				if previous := strings.LastIndexByte(output[:max(0, f.From-1)], '\n') + 1; start-previous < before {
					f.From = previous
				}
			}
		}
		s.Lines = append(s.Lines, f)
	}
	return s
}

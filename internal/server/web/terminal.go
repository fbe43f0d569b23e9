package web

import (
	"strconv"
	"strings"

	"github.com/overlane/overlane/internal/text"
)

// span is text in one style, which queue.css has a class for.
type span struct{ Text, Class string }

// pen is the style that a command's escape codes have set. It has the six hues of a terminal, in shades that can be
// read on the page. Black, white and backgrounds are left out, so no output can hide its text.
type pen struct {
	hue       int
	bold, dim bool
}

func (p *pen) class() string {
	class := [8]string{1: "red", "green", "yellow", "blue", "magenta", "cyan"}[p.hue]
	if p.bold {
		class += " bold"
	} else if p.dim && p.hue == 0 {
		class = "muted"
	}
	return strings.TrimSpace(class)
}

// write gives emit the text between the escape codes, and takes in those that set a style.
func (p *pen) write(raw string, emit func(string)) {
	for raw != "" {
		before, code, _ := strings.Cut(raw, "\x1b")
		if before != "" {
			emit(before)
		}
		raw = code[p.read(code):]
	}
}

// read takes in the code that follows an escape, and returns its length.
func (p *pen) read(code string) int {
	if rest, isString := strings.CutPrefix(code, "]"); isString {
		// A title or a link. One that is never ended is shown.
		if end := strings.IndexAny(rest, "\a\x1b\n"); end >= 0 && rest[end] != '\n' {
			return 1 + end + strings.Count(rest[end:end+1], "\a")
		}
		return 1
	}
	end, lastInside := 0, byte('/')
	if strings.HasPrefix(code, "[") {
		end, lastInside = 1, '?'
	}
	for end < len(code) && code[end] >= ' ' && code[end] <= lastInside {
		end++
	}
	if end == len(code) || code[end] < ' ' || code[end] > '~' {
		return end
	}
	if code[0] == '[' && code[end] == 'm' {
		p.set(code[1:end])
	}
	return end + 1
}

func (p *pen) set(parameters string) {
	var numbers []int
	parameters = strings.ReplaceAll(strings.ReplaceAll(parameters, "::", ";"), ":", ";")
	for parameter := range strings.SplitSeq(parameters, ";") {
		n, _ := strconv.Atoi(parameter) // An empty one is 0.
		numbers = append(numbers, n)
	}
	for ; len(numbers) > 0; numbers = numbers[1:] {
		switch n := numbers[0]; {
		case n == 0:
			*p = pen{}
		case n == 1 || n == 2 || n == 22:
			p.bold, p.dim = n == 1, n == 2
		case n >= 30 && n <= 37, n >= 90 && n <= 97:
			p.hue = n % 10 % 7
		case n == 39:
			p.hue = 0
		case n == 38 || n == 48 || n == 58:
			hue, length := hueOf(numbers[1:])
			numbers = numbers[length:]
			if n == 38 {
				p.hue = hue
			}
		}
	}
}

// hueOf reads a colour that is given as 5;N or as 2;R;G;B, and returns how many numbers that took.
func hueOf(n []int) (hue, length int) {
	var rgb []int
	switch {
	case len(n) >= 4 && n[0] == 2:
		rgb, length = n[1:4], 4
	case len(n) < 2 || n[0] != 5:
		return 0, len(n)
	case n[1] >= 0 && n[1] < 16:
		return n[1] % 8 % 7, 2
	case n[1] >= 16 && n[1] < 232:
		rgb, length = []int{(n[1] - 16) / 36, (n[1] - 16) / 6 % 6, (n[1] - 16) % 6}, 2
	default:
		return 0, 2
	}
	for bit, level := range rgb {
		if 3*level > 2*max(rgb[0], rgb[1], rgb[2]) {
			hue |= 1 << bit
		}
	}
	return hue % 7, length
}

// lastDrawn cuts a line at its last carriage return with text after it, as a progress bar is drawn over itself.
func lastDrawn(raw string) (overdrawn, drawn string) {
	raw = strings.TrimRight(raw, "\r\n")
	for end := len(raw); ; {
		cut := strings.LastIndexByte(raw[:end], '\r')
		hasText := cut < 0
		if !hasText {
			new(pen).write(raw[cut+1:end], func(string) { hasText = true })
		}
		if hasText {
			return raw[:cut+1], strings.ReplaceAll(raw[cut+1:], "\r", "")
		}
		end = cut
	}
}

func (p *pen) spans(raw string) (spans []span) {
	overdrawn, drawn := lastDrawn(raw)
	p.write(overdrawn, func(string) {})
	p.write(drawn, func(s string) { spans = append(spans, span{legible(s), p.class()}) })
	return spans
}

// plainLine is a line as it is shown, without its styles.
func plainLine(raw string) string {
	if _, raw = lastDrawn(raw); !strings.Contains(raw, "\x1b") {
		return raw
	}
	var plain strings.Builder
	new(pen).write(raw, func(s string) { plain.WriteString(s) })
	return plain.String()
}

// legible is text.Escape, but for tabs.
func legible(s string) string {
	parts := strings.Split(s, "\t")
	for i, part := range parts {
		parts[i] = text.Escape(part)
	}
	return strings.Join(parts, "\t")
}

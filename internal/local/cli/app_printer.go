package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"github.com/overlane/overlane/internal/text"
)

// styled is text with a colour. Only the style may reach the terminal as an escape code.
type styled struct{ text, code string }

func plain(s string) styled  { return styled{s, ""} }
func bold(s string) styled   { return styled{s, "1"} }
func dim(s string) styled    { return styled{s, "2"} }
func red(s string) styled    { return styled{s, "31"} }
func green(s string) styled  { return styled{s, "32"} }
func yellow(s string) styled { return styled{s, "33"} }

// printer writes for a person. All text goes through it, and comes out inert.
type printer struct {
	w io.Writer
	// width is the terminal's, and 0 when w is not one.
	width  int
	colour bool
	live   bool
}

func newPrinter(w io.Writer) *printer {
	p := &printer{w: w}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		if p.width, _, _ = term.GetSize(int(file.Fd())); p.width <= 0 {
			p.width = 80
		}
		p.colour = os.Getenv("NO_COLOR") == ""
	}
	return p
}

func (p *printer) render(s styled) string {
	if !p.colour || s.code == "" {
		return text.Escape(s.text)
	}
	return "\x1b[" + s.code + "m" + text.Escape(s.text) + "\x1b[0m"
}

// line formats each argument with %s or %v; whole numbers also take %d.
func (p *printer) line(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case styled:
			safe[i] = p.render(arg)
		case int, int64:
			safe[i] = arg
		default:
			safe[i] = text.Escape(fmt.Sprint(arg))
		}
	}
	p.clearStatus()
	fmt.Fprintf(p.w, format+"\n", safe...)
}

// paragraph indents the further lines of a message, so that none can pass for our own.
func (p *printer) paragraph(heading styled, message string) {
	lines := strings.Split(strings.TrimSpace(message), "\n")
	p.line("%s %s", heading, lines[0])
	for _, more := range lines[1:] {
		p.line("  %s", more)
	}
}

// status shows a line that the next output replaces. It shows nothing off a terminal.
func (p *printer) status(message string) {
	if p.width > 0 {
		fmt.Fprintf(p.w, "\r\x1b[K%s", shorten(text.Escape(message), p.width-1))
		p.live = true
	}
}

func (p *printer) clearStatus() {
	if p.live {
		fmt.Fprint(p.w, "\r\x1b[K")
		p.live = false
	}
}

// table aligns columns by their width on screen, and leaves out those with nothing in them.
func (p *printer) table(header []string, rows [][]styled) {
	if len(rows) == 0 {
		return
	}
	widths := make([]int, len(rows[0]))
	measure := func(s string) int { return uniseg.StringWidth(text.Escape(s)) }
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], measure(cell.text))
		}
	}
	if header != nil {
		titles := make([]styled, len(header))
		for i, title := range header {
			if titles[i] = dim(title); widths[i] > 0 {
				widths[i] = max(widths[i], len(title))
			}
		}
		rows = append([][]styled{titles}, rows...)
	}
	var out strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				line.WriteString(p.render(cell) + strings.Repeat(" ", widths[i]-measure(cell.text)+2))
			}
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	p.clearStatus()
	fmt.Fprint(p.w, out.String())
}

// fields prints indented name-value pairs, leaving out those without a value.
func (p *printer) fields(pairs ...string) {
	var rows [][]styled
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			rows = append(rows, []styled{dim("  " + pairs[i]), plain(pairs[i+1])})
		}
	}
	p.table(nil, rows)
}

// listField gives the pairs for a field with several values, of which only the first shows the name.
func listField(name string, values []string) (pairs []string) {
	for _, value := range values {
		pairs, name = append(pairs, name, value), ""
	}
	return pairs
}

// firstFew describes the first items of a list, and counts the rest.
func firstFew[T any](items []T, describe func(T) string) (lines []string) {
	const mostShown = 5
	for _, item := range items[:min(len(items), mostShown)] {
		lines = append(lines, describe(item))
	}
	if more := len(items) - mostShown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

func shorten(s string, width int) string {
	if uniseg.StringWidth(s) <= width {
		return s
	}
	end := 0
	for graphemes := uniseg.NewGraphemes(s); graphemes.Next(); {
		if width -= graphemes.Width(); width < 1 {
			break
		}
		_, end = graphemes.Positions()
	}
	return s[:end] + "…"
}

// escapedJSON escapes the characters that a terminal acts on and encoding/json lets through.
type escapedJSON struct{ io.Writer }

func (w escapedJSON) Write(encoded []byte) (int, error) {
	var out strings.Builder
	for _, r := range string(encoded) {
		if r >= unicode.MaxASCII && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	_, err := io.WriteString(w.Writer, out.String())
	return len(encoded), err
}

package web

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestOutputKeepsItsColoursAndLosesEveryOtherCode(t *testing.T) {
	for output, want := range map[string]string{
		"a \x1b[1;31mb\x1b[0m c":                   "a [red bold:b] c",
		"\x1b[32ma\nb\x1b[m\nc":                    "[green:a]|[green:b]|c",
		"\x1b[91ma\x1b[39m\x1b[2mb\x1b[22mc":       "[red:a][muted:b]c",
		"\x1b[38;5;196ma\x1b[38;5;4mb":             "[red:a][blue:b]",
		"\x1b[38;2;0;200;0;1ma":                    "[green bold:a]",
		"\x1b[38:2::200:200:0ma":                   "[yellow:a]",
		"\x1b[48;5;31;30;8ma\x1b[97mb":             "ab",
		"10%\r\x1b[33m50%\r\x1b[Kdone\r\x1b[K\r\n": "[yellow:done]",
		"\x1b]0;title\aa\x1b]8;;x\x1b\\b\x1b(B":    "ab",
		"\x1b]never ended\nb\x1b[38;5":             "never ended|b",
		"a\tb\x00\xff\u202e\x1b":                   "a\tb\\x00\\xff\\u202e",
	} {
		var lines []string
		for _, l := range coloured(output) {
			var drawn strings.Builder
			for _, s := range l.Spans {
				if s.Class != "" {
					s.Text = "[" + s.Class + ":" + s.Text + "]"
				}
				drawn.WriteString(s.Text)
			}
			lines = append(lines, drawn.String())
		}
		if got := strings.Join(lines, "|"); got != want {
			t.Errorf("%q is drawn as %q, want %q", output, got, want)
		}
	}
}

func TestWindowsCoverAnOutputWholeInBothDirections(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		var printed strings.Builder
		for range 6 {
			piece := []string{"\n", "é", "a line\n", strings.Repeat("wide é ", 100) + "\n"}[random.IntN(4)]
			printed.WriteString(strings.Repeat(piece, random.IntN(200_000/len(piece))))
		}
		output := printed.String()
		shown := func(w *window) string {
			if len(w.Lines) > mostLinesShown+1 || w.To-w.From > mostBytesShown+4 || w.From >= w.To {
				t.Fatalf("seed %d: a window has %d lines, from byte %d to %d", seed, len(w.Lines), w.From, w.To)
			}
			var text strings.Builder
			for _, l := range w.Lines {
				for _, s := range l.Spans {
					text.WriteString(s.Text)
				}
			}
			return text.String()
		}
		var forwards, backwards string
		for w := (&window{More: true}); w.More; forwards += shown(w) {
			w = windowFrom(output, w.To)
		}
		for w := (&window{From: len(output)}); w.From > 0; backwards = shown(w) + backwards {
			w = windowTo(output, w.From)
		}
		if want := strings.ReplaceAll(output, "\n", ""); forwards != want || backwards != want {
			t.Errorf("seed %d: the windows have %d and %d of %d bytes", seed, len(forwards), len(backwards), len(want))
		}
	}
}

func TestASearchSeesThroughColoursAndLeadsToAWindowWithItsMatch(t *testing.T) {
	long := strings.Repeat("x", 3*mostBytesShown)
	output := strings.Repeat("\n", 3000) + "the NEE\x1b[31mdle\n" + long + "needle" + long + "\nneedle\rgone\n"
	found := find(output, "Needle")
	if found.Total != 2 {
		t.Fatalf("it is found in %d lines", found.Total)
	}
	for i, f := range found.Lines {
		w := windowFrom(output, f.From)
		if f.Number != 3001+i || !strings.Contains(fmt.Sprint(w.Lines[f.Number-w.Lines[0].Number]), "dle") {
			t.Errorf("match %d is in line %d, and its window starts at line %d", i, f.Number, w.Lines[0].Number)
		}
	}
}

package text_test

import (
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

func TestWording(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{text.Escape("a\x1b[31m\r\n\u009b\u202e\xff é 日本"), `a\x1b[31m\r\n\u009b\u202e\xff é 日本`},
		{api.ShellWord("feat/a-1"), "feat/a-1"},
		{api.ShellWord("it's $(x)"), `'it'\''s $(x)'`},
		{api.ShellWord(""), "''"},
		{text.FileName("café.txt"), "café.txt"},
		{text.FileName("caf\xe9 \"x\".txt"), `"caf\351 \"x\".txt"`},
		{text.Span(59*time.Second + 600*time.Millisecond), "1m"},
		{text.Span(30*time.Minute - time.Second), "30m"},
		{text.Span(time.Hour - time.Second), "1h"},
		{text.Span(48 * time.Hour), "48h"},
		{text.Span(75 * time.Hour), "3d3h"},
		{text.Count(2, "branch"), "2 branches"},
		{string(text.FromFile([]byte("\xef\xbb\xbfa"))), "a"},
		{string(text.FromFile([]byte("\xff\xfea\x00\xe9\x00"))), "aé"},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}

func TestBadJSONNamesItsCause(t *testing.T) {
	for input, want := range map[string]string{
		`{"rules": [{"lease": "soon"}]}`:     `rules.lease: expected a duration like 90s, 30m, 48h or 7d, found "soon"`,
		`{"rules": [{"per_agent": "many"}]}`: "rules.per_agent: expected a whole number, found string",
		`{"policy": {"overlaps": "allow"}}`:  `unknown field "overlaps"`,
		"{\n\"format\": 1,\n}":               "line 3",
		`{"format": 1`:                       "ends too early",
		`{} {}`:                              "more follows",
		`[]`:                                 "body: expected an object, found array",
	} {
		if err := text.DecodeJSON([]byte(input), &api.Export{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", input, err, want)
		}
	}
}

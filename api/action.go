package api

import (
	"strings"
	"unicode"
)

// Verb is a command without its flags, as a shell names it.
type Verb string

// The verbs of the loop from claim to landed. An Action may name any other command too.
const (
	DoAcquire   Verb = "overlane claim acquire"
	DoWait      Verb = "overlane claim wait"
	DoShow      Verb = "overlane claim show"
	DoList      Verb = "overlane claim list"
	DoRenew     Verb = "overlane claim renew"
	DoRelease   Verb = "overlane claim release"
	DoConflicts Verb = "overlane claim conflicts"
	DoReadiness Verb = "overlane claim readiness"
	DoSync      Verb = "overlane claim sync"
	DoPlan      Verb = "overlane claim plan"
	DoLand      Verb = "overlane claim land"
	DoDoctor    Verb = "overlane doctor"
	DoLogin     Verb = "overlane login"
)

// Action is what to do next, for a front end to word in its own way. Its String is the shell's wording.
type Action struct {
	Verb   Verb     `json:"verb" doc:"The command without its flags, such as overlane claim sync."`
	Done   bool     `json:"done,omitempty"`
	All    bool     `json:"all,omitempty"`
	Claim  ClaimID  `json:"claim,omitempty"`
	Branch string   `json:"branch,omitempty"`
	Base   string   `json:"base,omitempty"`
	Fetch  bool     `json:"fetch,omitempty"`
	Words  []string `json:"words,omitempty" doc:"Further arguments, unquoted."`
}

// Run makes an action of a command and its arguments.
func Run(verb Verb, words ...string) Action { return Action{Verb: verb, Words: words} }

// String gives one command that can be pasted into a shell, or "" for the zero Action.
func (a Action) String() string {
	if a.Verb == DoQueueWait {
		a.Claim = "" // It only says whose release led here.
	}
	words := []string{string(a.Verb)}
	for _, flag := range []struct {
		name, value string
		set         bool
	}{
		{"--done", "", a.Done}, {"--all", "", a.All}, {"--claim", string(a.Claim), false},
		{"--branch", a.Branch, false}, {"--base", a.Base, false}, {"--fetch", "", a.Fetch},
	} {
		if flag.set {
			words = append(words, flag.name)
		} else if flag.value != "" {
			words = append(words, flag.name, ShellWord(flag.value))
		}
	}
	for _, word := range a.Words {
		words = append(words, ShellWord(word))
	}
	return strings.Join(words, " ")
}

// ShellWord quotes a word, if it needs that, for a POSIX shell.
func ShellWord(word string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:@+,=", r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Advised is a reply that says what to do next, as a command in Next and as an Action.
type Advised interface {
	// Advise sets both. The zero Action says that there is nothing to do.
	Advise(Action)
	// NextAction is nil when there is nothing to do, and from a server that gives only Next.
	NextAction() *Action
}

// Advice is the part of a reply that makes it Advised.
type Advice struct {
	Next   string  `json:"next" doc:"The command to run next, if there is one."`
	Action *Action `json:"action,omitempty"`
}

func (a Action) advice() (string, *Action) {
	if a.Verb == "" {
		return "", nil
	}
	return a.String(), &a
}

// Advise implements Advised.
func (r *Advice) Advise(a Action) { r.Next, r.Action = a.advice() }

// NextAction implements Advised.
func (r *Advice) NextAction() *Action { return r.Action }

// Advise implements Advised.
func (f *Failure) Advise(a Action) { f.Next, f.Action = a.advice() }

// NextAction implements Advised.
func (f *Failure) NextAction() *Action { return f.Action }

// Advise implements Advised.
func (r *ClaimResult) Advise(a Action) { r.Next, r.Action = a.advice() }

// NextAction implements Advised.
func (r *ClaimResult) NextAction() *Action { return r.Action }

// Advise implements Advised.
func (r *Conflicts) Advise(a Action) { r.Next, r.Action = a.advice() }

// NextAction implements Advised.
func (r *Conflicts) NextAction() *Action { return r.Action }

// Advise implements Advised.
func (r *Readiness) Advise(a Action) { r.Next, r.Action = a.advice() }

// NextAction implements Advised.
func (r *Readiness) NextAction() *Action { return r.Action }

// Advise implements Advised.
func (r *Plan) Advise(a Action) { r.Next, r.Action = a.advice() }

// NextAction implements Advised.
func (r *Plan) NextAction() *Action { return r.Action }

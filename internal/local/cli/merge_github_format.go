package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

type outputFormat string

const (
	formatText   outputFormat = "text"
	formatGitHub outputFormat = "github"
)

func formatFlag(cmd *cobra.Command, target *outputFormat) {
	choiceFlag(cmd, target, "format", "github adds annotations and a step summary for GitHub Actions", formatText,
		formatGitHub)
}

// actionsReport gathers workflow commands and the step summary that goes with them.
type actionsReport struct{ commands, summary strings.Builder }

func (r *actionsReport) annotate(level, title, file, message string) {
	data := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	properties := "title=" + property.Replace(title)
	if file != "" {
		properties = "file=" + property.Replace(text.Escape(file)) + "," + properties
	}
	fmt.Fprintf(&r.commands, "::%s %s::%s\n", level, properties, data.Replace(text.Escape(message)))
}

// problem is an error on each of the first few files, or on none, and an item in the summary.
func (r *actionsReport) problem(title, message string, files []string) {
	// GitHub shows ten errors for a step.
	const mostFilesAnnotated = 10
	if len(files) == 0 {
		files = []string{""}
	}
	for _, file := range files[:min(len(files), mostFilesAnnotated)] {
		r.annotate("error", title, file, message)
	}
	fmt.Fprintf(&r.summary, "- **%s:** %s\n", title, markdown(message))
}

// markdown keeps a name from git from being read as markup.
func markdown(s string) string {
	var out strings.Builder
	for _, c := range text.Escape(s) {
		if c < unicode.MaxASCII && (unicode.IsPunct(c) || unicode.IsSymbol(c)) && !strings.ContainsRune("/.,-", c) {
			out.WriteByte('\\')
		}
		out.WriteRune(c)
	}
	return out.String()
}

func (a mergeCommands) publish(r *actionsReport, heading string, warnings []string, next string) error {
	for _, warning := range warnings {
		r.annotate("warning", "Overlane", "", warning)
		fmt.Fprintf(&r.summary, "- Warning: %s\n", markdown(warning))
	}
	if next != "" {
		fmt.Fprintf(&r.summary, "\nNext: %s\n", markdown(next))
	}
	// The runner reads commands from both streams, and with --json standard output is taken.
	commands := a.Out
	if a.json {
		commands = a.Err
	}
	fmt.Fprint(commands, r.commands.String())
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "### Overlane: %s\n\n%s\n", markdown(heading), r.summary.String())
	return errors.Join(err, file.Close())
}

func (a mergeCommands) annotateConflicts(result api.Conflicts) error {
	f, report := sortFindings(result), &actionsReport{}
	for _, c := range append(f.withBase, f.pairs...) {
		report.problem("Merge conflict",
			fmt.Sprintf("%s conflicts with %s in %s", c.B.Ref, c.A.Ref, conflictFiles(c, 10)), c.Files)
	}
	for _, same := range byReason(f.failed) {
		report.problem("Merge check failed",
			fmt.Sprintf("%s with %s: %s", same[0].A.Ref, same[0].B.Ref, same[0].Reason), nil)
	}
	return a.publish(report, f.summary, result.Warnings, result.Next)
}

func (a mergeCommands) annotateReadiness(verdict api.Readiness) error {
	report, heading := &actionsReport{}, verdict.Branch.Ref+" is ready"
	for _, reason := range verdict.Reasons {
		heading = verdict.Branch.Ref + " is not ready"
		report.problem("Not ready ("+string(reason.Code)+")", reason.Message, reason.Files)
	}
	return a.publish(report, heading, verdict.Warnings, verdict.Next)
}

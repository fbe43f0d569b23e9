package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
)

// durationValue refuses zero, which in a request means that nothing was asked for.
type durationValue struct{ target *api.Duration }

func (v durationValue) Type() string { return "duration" }

func (v durationValue) String() string {
	if *v.target == 0 {
		return ""
	}
	return v.target.String()
}

func (v durationValue) Set(input string) (err error) {
	if *v.target, err = api.ParseDuration(input); err == nil && *v.target == 0 {
		return errors.New("it must be longer than zero")
	}
	return err
}

func durationFlag(cmd *cobra.Command, target *api.Duration, name, usage string) {
	cmd.Flags().Var(durationValue{target}, name, usage)
}

// timeoutValue reads zero as "look once", where an absent flag means "for as long as it takes".
type timeoutValue struct{ durationValue }

func (v timeoutValue) Set(input string) error {
	d, err := api.ParseDuration(input)
	*v.target = max(d, api.Duration(time.Nanosecond))
	return err
}

func timeoutFlag(cmd *cobra.Command, target *api.Duration) {
	cmd.Flags().Var(timeoutValue{durationValue{target}}, "timeout",
		"stop waiting after this long, keeping the place in the queue")
}

// countValue refuses zero, for the same reason as durationValue.
type countValue[T int | int64] struct{ target *T }

func (v countValue[T]) Type() string   { return "number" }
func (v countValue[T]) String() string { return strconv.FormatInt(int64(*v.target), 10) }

func (v countValue[T]) Set(input string) error {
	n, err := strconv.ParseInt(strings.TrimSpace(input), 10, 64)
	if err != nil || n < 1 {
		return errors.New("it must be a whole number from 1 up")
	}
	*v.target = T(n)
	return nil
}

func countFlag[T int | int64](cmd *cobra.Command, target *T, name, usage string) {
	cmd.Flags().Var(countValue[T]{target}, name, usage)
}

type choiceValue[T ~string] struct {
	target  *T
	choices []string
}

func (v choiceValue[T]) String() string { return string(*v.target) }

func (v choiceValue[T]) Type() string {
	if len(v.choices) > 4 {
		return "name"
	}
	return strings.Join(v.choices, "|")
}

func (v choiceValue[T]) Set(input string) error {
	if input = strings.ToLower(strings.TrimSpace(input)); !slices.Contains(v.choices, input) {
		return fmt.Errorf("choose one of %s", strings.Join(v.choices, ", "))
	}
	*v.target = T(input)
	return nil
}

func choiceFlag[T ~string](cmd *cobra.Command, target *T, name, usage string, choices ...T) {
	names := asStrings(choices)
	cmd.Flags().Var(choiceValue[T]{target, names}, name, usage)
	must(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)))
}

func asStrings[T ~string](values []T) []string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return names
}

// must is for mistakes in the command tree, which any test of it finds.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func require(cmd *cobra.Command, name string) { must(cmd.MarkFlagRequired(name)) }

// complete offers a flag's values from the server. Pressing Tab never starts one, and never hangs.
func (a *app) complete(cmd *cobra.Command, flag string, choices func(context.Context, *checkout.Workspace) []string) {
	offer := func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
		defer cancel()
		w, err := checkout.Open(ctx, a.options)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		if _, running := w.Home.Local().Running(); w.Local && !running {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return choices(ctx, w), cobra.ShellCompDirectiveNoFileComp
	}
	must(cmd.RegisterFlagCompletionFunc(flag, offer))
}

// checkFlags runs cobra's own checks early, so that they count as usage errors. It also
// refuses an empty value: --claim "$UNSET" must not mean whichever claim there is.
func checkFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		mayBeEmpty := slices.Contains([]string{"label", "reason", "base"}, flag.Name)
		if !mayBeEmpty && flag.Value.Type() == "string" && strings.TrimSpace(flag.Value.String()) == "" {
			err = fmt.Errorf("--%s is empty", flag.Name)
		}
	})
	if err == nil {
		err = cmd.ValidateRequiredFlags()
	}
	if err == nil {
		err = rewordFlagGroup(cmd.ValidateFlagGroups())
	}
	return err
}

// rewordFlagGroup turns cobra's "if any flags in the group [a b] are set…" into plain words.
func rewordFlagGroup(err error) error {
	if err == nil {
		return nil
	}
	_, rest, _ := strings.Cut(err.Error(), "[")
	names, rule, _ := strings.Cut(rest, "]")
	flags := "--" + strings.ReplaceAll(names, " ", ", --")
	switch {
	case strings.Contains(rule, "must all be set"):
		return fmt.Errorf("%s go together", flags)
	case strings.Contains(rule, "none of the others"):
		return fmt.Errorf("give only one of %s", flags)
	}
	return fmt.Errorf("give at least one of %s", flags)
}

package lander

import (
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/queue"
)

// rehearse plays a plan through a train whose base moves only in memory, one run at a time.
func (p planner) rehearse(view mergecheck.View, plan api.Plan, o Options) (api.Plan, error) {
	sides := slices.Clone(plan.Order)
	for _, b := range plan.Blocked {
		sides = append(sides, b.Branch)
	}
	units := make([]queue.Unit, len(sides))
	for i, side := range sides {
		units[i] = queue.Unit{Heads: p.withUnits([]api.Side{side}), Parents: view.Describe(side).Parents}
	}
	r := rehearsal{planner: p, train: queue.NewTrain(queue.Policy{}), units: units, base: plan.Base, options: o}
	if err := r.play(); err != nil || r.baseFailed != nil {
		plan.Order, plan.BaseFailed, plan.VerifyRuns = nil, r.baseFailed, r.runs
		return plan, err
	}
	// What is left is planned again behind what has passed, to say why it does not land.
	var rest []mergecheck.Branch
	for _, side := range slices.Concat(r.passed, sides) {
		b, isUnit := view.Find(side.Ref)
		if !isUnit || slices.ContainsFunc(rest, func(other mergecheck.Branch) bool { return other.Ref == b.Ref }) {
			continue
		}
		parent := slices.IndexFunc(b.Parents, r.refuses)
		switch {
		case slices.Contains(r.passed, side) || !r.refuses(b.Ref) && parent < 0:
			rest = append(rest, b)
		case !r.refuses(b.Ref):
			r.refuse(branch.Refuse(b.Ref, api.ReasonParent,
				"%s is stacked on %s, which cannot land", b.Ref, b.Parents[parent]))
		}
	}
	view.Open = rest
	plan, err := mergecheck.Plan(view, nil, p)
	for _, b := range plan.Blocked {
		for _, side := range p.withUnits([]api.Side{b.Branch}) {
			refused := branch.Refuse(side.Ref, api.ReasonConflict, "%s %s", side.Ref, DescribeBlocked(b))
			if refused.Files = b.Files; b.Parent != "" {
				refused.Reason = api.ReasonParent
			}
			r.refuse(refused)
		}
	}
	plan.Refused, plan.VerifyRuns = r.result.Refused, r.runs
	return plan, err
}

type rehearsal struct {
	planner
	outcome
	options Options
	train   *queue.Train
	units   []queue.Unit
	base    api.Side

	passed     []api.Side
	baseFailed *api.Verification
	runs       int
}

func (r *rehearsal) play() error {
	verdicts, tip := map[api.Commit]verdict{}, r.base.Commit
	var before []queue.Car
	// evidence counts from the real base, with what has passed on it.
	evidence := func(c queue.Candidate, of []api.Side) []api.Verification {
		whole := queue.Candidate{Base: r.base.Commit, Cars: slices.Concat(before, c.Cars)}
		list := verifications(r.base, whole, of, verdicts[c.Commit()])
		for i := range list {
			// What it failed with has passed, and is no parent that it might have mended.
			list[i].Parents = nil
		}
		r.Report.Verifications = append(r.Report.Verifications, list...)
		return list
	}
	for r.train.Offer(tip, r.units); !r.train.BaseFails(); {
		switch steps := r.train.Step(time.Now(), false); {
		case steps.Build != nil:
			attempt, err := r.Merge(steps.Build.Onto, steps.Build.Unit.Heads[0])
			if r.train.Built(*steps.Build, attempt.Merged); err != nil {
				return err
			}
		case steps.Land != nil:
			heads := steps.Land.Heads()
			if verdicts[steps.Land.Commit()].run.Outcome != "" {
				evidence(*steps.Land, heads)
			}
			tip, before, r.passed = steps.Land.Commit(), append(before, steps.Land.Cars...), append(r.passed, heads...)
			r.train.Offer(tip, r.without(heads))
		case steps.Blame != nil:
			culprit := steps.Blame.Cars[len(steps.Blame.Cars)-1].Unit
			for _, v := range evidence(*steps.Blame, culprit.Heads) {
				r.refuse(refuseFailed(v))
			}
			// Its children go with it: a plan does not look for one that mends it.
			r.units = slices.DeleteFunc(r.units, func(u queue.Unit) bool { return u.Key() == culprit.Key() })
			r.train.Offer(tip, r.units)
		case len(steps.Start) > 0:
			v, err := r.verify(steps.Start[0])
			if err != nil {
				return err
			}
			verdicts[v.run.Commit] = v
			r.train.Ended(v.run.Commit, v.run.Outcome, time.Now())
		default:
			return nil
		}
	}
	r.baseFailed = &evidence(queue.Candidate{Base: tip}, []api.Side{r.base})[0]
	return nil
}

// without takes out some branches that have passed.
func (r *rehearsal) without(heads []api.Side) []queue.Unit {
	gone := map[string]bool{}
	for _, head := range heads {
		gone[head.Ref] = true
	}
	r.units = slices.DeleteFunc(r.units, func(u queue.Unit) bool { return gone[u.Heads[0].Ref] })
	for i, u := range r.units {
		r.units[i].Parents = slices.DeleteFunc(slices.Clone(u.Parents), func(name string) bool { return gone[name] })
	}
	return r.units
}

func (r *rehearsal) verify(c queue.Candidate) (verdict, error) {
	if err := r.builder.Keep(r.ctx, c.Commit()); err != nil {
		return verdict{}, err
	}
	job := jobFor(0, r.base.Ref, c)
	run := api.VerifyRun{
		Commit: c.Commit(), Base: r.base, Branches: job.Branches, Command: r.options.Verify, StartedAt: time.Now(),
	}
	output, announce := r.progress.verifying(run)
	result := r.options.runner(r.Workspace, run.Command).Run(r.ctx, job, output)
	run.Outcome, run.Detail, run.EndedAt, r.runs = result.Outcome, result.Reason, time.Now(), r.runs+1
	if announce(run); run.Outcome == api.RunBroken {
		return verdict{}, runFault{result.Reason}
	}
	return verdict{run, result.Tail}, r.ctx.Err()
}

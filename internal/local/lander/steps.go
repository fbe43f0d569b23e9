package lander

import (
	"context"
	"errors"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/refname"
)

// advance carries out steps until there is only waiting to do.
func (l *lander) advance(ctx context.Context) (idle bool, err error) {
	for err == nil {
		if !l.surveyed {
			if err := l.takeSurvey(ctx); err != nil {
				return false, err
			}
		}
		_, lead := l.lease.state()
		switch steps := l.train.Step(time.Now(), lead.Yield); {
		case steps.Build != nil:
			err = l.build(ctx, *steps.Build)
		case steps.Land != nil && !l.justLooked:
			// Nothing lands on a look that was taken before a wait.
			l.surveyed = false
		case steps.Land != nil:
			if err = l.land(ctx, *steps.Land); err == nil && l.through() {
				return true, nil
			}
		case steps.Blame != nil:
			err = l.blame(ctx, *steps.Blame)
		case len(steps.Deferred) > 0 && l.mayReorder:
			err = l.reorder(ctx, steps)
		default:
			// A wait follows, unless this is the end of a turn.
			l.justLooked = l.justLooked && steps.Idle && !l.watching()
			l.mayReorder = false
			err = l.startAndStop(ctx, steps)
			if err == nil {
				err = l.noteBaseFailure(ctx)
			}
			if err == nil {
				err = l.recordFindings(ctx, steps)
			}
			if err != nil || l.surveyed {
				return steps.Idle && err == nil, err
			}
		}
	}
	return false, err
}

// land asks the server for a permit, moves the base, and records that.
func (l *lander) land(ctx context.Context, c queue.Candidate) (err error) {
	l.surveyed, l.justLooked = false, false
	passed := l.verdicts[c.Commit()]
	l.permitEnded = false
	permit, err := l.w.Client.Permit(ctx, api.PermitRequest{Post: l.post, Heads: c.Heads()})
	if err != nil || !permit.Granted {
		return l.noteWithdrawn(permit.Refused, err)
	}
	end := api.PermitEnd{Post: l.post}
	if passed.run.ID != 0 {
		l.look.Report.Verifications = append(l.look.Report.Verifications, l.verifications(c, c.Heads(), passed)...)
	}
	var warnings []string
	if l.desk == nil {
		end.Commit = c.Commit()
		warnings, err = l.builder.Publish(ctx, c, l.Push)
	} else if end.Commit, warnings, err = l.merge(ctx, c, passed.run.ID); err == nil {
		l.builder.NoteLanded(ctx, c, end.Commit)
	}
	// The base may have moved, so the rest is done also after a signal.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		_, unheard := l.w.Client.EndPermit(ctx, api.PermitEnd{Post: l.post})
		l.permitEnded = unheard == nil
		if l.lost++; errors.Is(err, git.ErrMoved) && l.lost <= mostRedone {
			return nil
		}
		return err
	}
	l.lost = 0
	landed := l.look.History.Commit(end.Commit)
	if landed != nil && landed.Tree == l.look.History.Commit(c.Commit()).Tree {
		l.train.LandedAs(c.Commit(), end.Commit)
		end.Run = passed.run.ID
	} else {
		warnings = append(warnings, "somebody else merged in between, so "+l.base.Ref+" is verified again")
		l.train.Doubt(end.Commit)
	}
	l.base.Commit = end.Commit
	l.noteLanded(c, end.Commit, warnings)
	if err = l.look.Tell(ctx); err == nil {
		_, err = l.w.Client.EndPermit(ctx, end)
	}
	if l.permitEnded = err == nil; err != nil && l.through() {
		l.warn("the server will learn of this from the next command, since: " + err.Error())
		return nil
	}
	return err
}

// blame records a failure, which the server turns into the state of the unit's branches.
func (l *lander) blame(ctx context.Context, c queue.Candidate) error {
	culprit := c.Cars[len(c.Cars)-1].Unit
	failures := l.verifications(c, culprit.Heads, l.verdicts[c.Commit()])
	l.blamed[l.offerKey(culprit)] = true
	l.noteFailures(failures)
	for _, v := range failures {
		if refname.CheckBranch(v.Branch.Ref) == nil {
			l.look.Report.Verifications = append(l.look.Report.Verifications, v)
		}
	}
	err := l.look.Tell(ctx)
	if err != nil {
		// A failure that the server has not heard of would leave the branch queued for ever.
		delete(l.blamed, l.offerKey(culprit))
	}
	return err
}

func (l *lander) noteBaseFailure(ctx context.Context) error {
	if !l.train.BaseFails() {
		l.toldBaseFails, l.result.BaseFailed = "", nil
		return nil
	}
	if l.toldBaseFails == l.base.Commit {
		return nil
	}
	failed := l.verifications(queue.Candidate{Base: l.base.Commit}, []api.Side{l.base}, l.verdicts[l.base.Commit])
	l.toldBaseFails, l.result.BaseFailed = l.base.Commit, &failed[0]
	l.look.Report.Verifications = append(l.look.Report.Verifications, failed...)
	return l.look.Tell(ctx)
}

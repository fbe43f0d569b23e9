package lander

import (
	"cmp"
	"context"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/entries"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/queue"
)

// survey is what git and the server last showed.
type survey struct {
	look    *facts.Look
	base    api.Side
	queue   api.Queue
	entries map[string]api.Entry
	// units has what the train was offered, and obstacles why a branch was not.
	units     []queue.Unit
	obstacles map[string]obstacle

	// surveyed says that nothing is known to have changed since the train got its offer. Clearing it asks for a survey.
	surveyed bool
	// justLooked says that the lander has not waited since it took the look. Only then may it land, and a survey does
	// without a new look.
	justLooked bool
	// fromServer and fromGit sum up what each last showed. A change in either calls for another survey.
	fromServer, fromGit string
	polls               int
	remoteTips          map[string]api.Commit
	// permitEnded says that the server has no permit for this base, such as a dead lander's.
	permitEnded bool
}

func (l *lander) closeLook() {
	if l.look != nil {
		l.look.Close()
		l.look = nil
	}
}

// openLook reads git and the server's record.
func (l *lander) openLook(ctx context.Context) (err error) {
	if l.look != nil && l.builder.Save(ctx) != nil {
		// What was built goes with the look.
		l.forgetBuilds()
	}
	if l.closeLook(); l.builder != nil {
		if err := l.w.Reopen(ctx); err != nil {
			return err
		}
	}
	if _, err := l.surveyForge(ctx); err != nil {
		return err
	}
	look, err := facts.Gather(ctx, l.w, l.question())
	if err != nil {
		return err
	}
	if l.watching() {
		// Branches at work come and go all night, and the queue says so if one is offered without a push.
		look.Unseen = nil
	}
	view, err := baseView(look, api.DoLand)
	if err == nil {
		err = l.checkLanding(look, view.Base)
	}
	if err != nil {
		look.Close()
		return err
	}
	if l.look = look; l.builder == nil {
		l.builder = NewBuilder(look, l.Method)
	} else if !l.builder.Follow(look) {
		l.forgetBuilds()
	}
	if l.Push || l.Forge != "" {
		if err := l.builder.StartFromRemote(ctx); err != nil {
			return err
		}
	}
	if name := l.builder.Start.Ref; l.Forge != "" && l.builder.Start.Commit != look.Tracking[name] {
		return api.Fail(api.CodeFailed, "this clone's %s has landings that the forge's lacks; move them to a branch",
			name).Run("git log", look.Remote+"/"+name+".."+name)
	}
	if !l.All && !l.watching() {
		// It stays the branch that was checked out when the command began.
		l.Branch = cmp.Or(l.Branch, "refs/heads/"+look.Subject.Ref)
		l.followNamed()
	}
	l.base = l.builder.Start
	l.noteMerged()
	l.noteBase(checks.WarningsOf(view))
	// The base is reported as it is now, so that the report of its move follows on from that.
	return look.Tell(ctx)
}

func (l *lander) forgetBuilds() {
	if l.train != nil {
		l.train.ForgetBuilds(func(api.Commit, string) bool { return true })
	}
}

// followNamed keeps to the work that the branch had when it was named. Later commits were not offered.
func (l *lander) followNamed() {
	b := l.look.Subject
	if work := l.look.WorkID(b); l.at.IsZero() {
		l.naming = naming{b.Side, l.look.Known.AsOf, work}
	} else if work == l.work {
		l.side = b.Side
	}
}

// takeSurvey tells the train what is on offer now.
func (l *lander) takeSurvey(ctx context.Context) error {
	was := l.base
	if !l.justLooked || l.desk != nil && l.entries == nil {
		if err := l.openLook(ctx); err != nil {
			return err
		}
	}
	if (setUp{l.base.Ref, l.command(l.w)}) != l.setUp {
		return errTermOver
	}
	if was.Commit != l.base.Commit && len(l.units) > 0 {
		l.Progress.notice("%s has moved meanwhile; starting again from there", l.base.Ref)
		if l.redone++; l.redone > mostRedone && !l.watching() {
			return api.Fail(api.CodeFailed, "%s moved under each of %d tries, so nothing landed", l.base.Ref, l.redone)
		}
	}
	if request, _ := l.lease.state(); request.Named != l.side {
		if _, err := l.lease.ask(ctx, func(r *api.LeadRequest) { r.Named = l.side }); err != nil {
			return err
		}
	}
	if !l.permitEnded {
		// The look has found and reported whatever an earlier permit led to.
		if _, err := l.w.Client.EndPermit(ctx, api.PermitEnd{Post: l.post}); err != nil {
			return err
		}
		l.permitEnded = true
	}
	q, err := entries.Read(ctx, l.look, api.QueueFilter{Base: l.base.Ref, Open: true})
	if err != nil {
		return err
	}
	l.takeQueue(q)
	l.findObstacles()
	if err := l.sendFindings(ctx, nil); err != nil {
		return err
	}
	l.chooseWanted()
	l.offer()
	l.surveyed, l.justLooked, l.fromServer = true, true, fingerprint(l.queue)
	return nil
}

func (l *lander) takeQueue(q api.Queue) {
	l.queue, l.entries = q, map[string]api.Entry{}
	for _, e := range q.Entries {
		l.entries[e.Branch] = e
	}
}

func (l *lander) question() facts.Question {
	q := facts.Question{Ref: l.Branch, Base: l.Base, Fetch: l.Fetch || l.Push || l.Forge != ""}
	if l.All {
		q.Ref = ""
	} else if q.Ref == "" {
		q.Ref = facts.CheckedOut
	}
	return q
}

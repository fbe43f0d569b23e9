package httpapi

import (
	"context"

	"github.com/overlane/overlane/api"
)

type queueInput struct {
	InProject
	api.QueueFilter
	Wait durationParam `query:"wait" doc:"With after: wait this long, at most 50s, for a change."`
}

type runsInput struct {
	InProject
	api.RunFilter
}

type runOutputInput struct {
	InProject
	Run    api.RunID `path:"run"`
	Offset int64     `query:"offset" doc:"Where to start reading. A negative one counts from the end."`
}

type runUpdateInput struct {
	InProject
	Run  api.RunID `path:"run"`
	Body api.RunUpdate
}

func (s *Server) addQueueRoutes() {
	queue := s.Service.Queue
	route(s, "GET "+projectPath+"/queue", "show-queue", "Show the merge queue, or wait for it to change",
		func(ctx context.Context, in *queueInput) (api.Queue, error) {
			in.QueueFilter.Wait = in.Wait.value
			return queue.Show(ctx, in.access(ctx), in.QueueFilter)
		})
	withBody(s, "POST", "/queue/hold", "hold-branch", "Keep a branch from landing, or pause a base", queue.Hold)
	withBody(s, "POST", "/queue/resume", "resume-branch", "Lift a hold, offer a branch, or end a pause", queue.Resume)
	withBody(s, "POST", "/queue/approve", "approve-branch", "Approve a branch's work at one head", queue.Approve)
	withBody(s, "POST", "/queue/bump", "bump-branch", "Put a branch first, with its parents", queue.Bump)
	withBody(s, "POST", "/queue/work", "describe-work", "Describe the work of unexamined entries", queue.Examine,
		largeBody)

	withBody(s, "POST", "/queue/lead", "lead-base", "Take, renew or give up a lander's lease", queue.Lead)
	withBody(s, "POST", "/queue/findings", "record-findings", "Record what the lander found at some heads", queue.Find)
	withBody(s, "POST", "/queue/permit", "permit-landing", "Ask whether some heads may land now", queue.Permit)
	withBody(s, "POST", "/queue/permit/end", "end-permit", "Say what became of a permit", queue.EndPermit)

	withBody(s, "POST", "/runs", "start-run", "Record the start of a verify run", queue.StartRun)
	route(s, "POST "+projectPath+"/runs/{run}", "update-run", "Add output to a run, or end it",
		func(ctx context.Context, in *runUpdateInput) (api.VerifyRun, error) {
			return queue.UpdateRun(ctx, in.access(ctx), in.Run, in.Body)
		})
	route(s, "GET "+projectPath+"/runs", "list-runs", "List verify runs, the newest first",
		func(ctx context.Context, in *runsInput) (api.RunList, error) {
			return queue.Runs(ctx, in.access(ctx), in.RunFilter)
		})
	route(s, "GET "+projectPath+"/runs/{run}", "show-run", "Show a run and read its output",
		func(ctx context.Context, in *runOutputInput) (api.RunOutput, error) {
			return queue.Output(ctx, in.access(ctx), in.Run, in.Offset)
		})
}

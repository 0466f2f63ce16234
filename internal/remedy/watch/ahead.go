package watch

import (
	"context"
	"slices"
	"stampede/diagnosis"
	"stampede/internal/fix"
	"stampede/internal/problem"
	"time"
)

// offer is the most memory that the pool's machines had when they were asked.
type offer struct {
	most    int64
	bounded bool
	err     error
	asked   time.Time
}

// askAhead asks the pool while a job is only alerted. That takes most of the time of a raise, for which little will be left.
func (m *mender) askAhead(ctx context.Context, now time.Time) {
	grows := func(job diagnosis.JobAtRisk) bool { return job.Problem == problem.OutOfMemory }
	if a := &m.ahead; now.Sub(a.asked) >= offerPace && slices.ContainsFunc(m.report.JobsAtRisk.Jobs, grows) {
		a.most, a.bounded, a.err = m.host.Offered(ctx, fix.Fix{Limit: fix.LimitOf("request_memory")})
		a.asked = now
	}
}

func (m *mender) offered(ctx context.Context, f fix.Fix, now time.Time) (most int64, bounded bool, err error) {
	if a := m.ahead; f.Limit.Foreseen && a.err == nil && now.Sub(a.asked) < offerPace {
		return a.most, a.bounded, nil
	}
	return m.host.Offered(ctx, f)
}

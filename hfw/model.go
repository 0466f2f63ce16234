package hfw

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"stampede/internal/growth"
	"stampede/internal/private"
	"stampede/workflow"
	"sync"
	"time"
)

// Model is what has been learnt from past runs. It never changes, and is safe for concurrent use.
type Model struct {
	file modelFile
	name string
	hiddenGrowth
}

const (
	modelFormat  = "stampede-model"
	modelVersion = 1
	// maxModelBytes is well above a model with the largest history.
	maxModelBytes = 256 << 20
)

type modelFile struct {
	Format       string              `json:"format"`
	Version      int                 `json:"version"`
	General      profile             `json:"general"`
	Applications map[string]*profile `json:"applications"`
	History      []runSummary        `json:"history"`
	Borrowed     []string            `json:"borrowed,omitempty"` // IDs of the background runs behind the general profile
	Growth       *growth.Model       `json:"growth,omitempty"`
}

// profile is what is known of one application, or of all together.
type profile struct {
	Sensitivity Sensitivity            `json:"sensitivity"`
	Centres     []features             `json:"centres"`
	Failing     float64                `json:"share_failed,omitempty"` // of runs; release 1 left it out
	Programs    map[string]programNorm `json:"programs,omitempty"`
	Nodes       map[string]float64     `json:"node_seconds,omitempty"`
}

// programNorm is how a program behaves when all is well.
type programNorm struct {
	Seconds     float64 `json:"seconds"`
	FailureRate float64 `json:"failure_rate"`
}

func (n programNorm) runTime() time.Duration { return time.Duration(n.Seconds * float64(time.Second)) }

//go:embed default.json
var defaultModel []byte

var loadDefault = sync.OnceValue(func() *Model {
	model, err := ReadModel(bytes.NewReader(defaultModel))
	if err != nil {
		panic("the embedded model: " + err.Error())
	}
	model.name = "default-" + model.name
	return model
})

// Default returns the embedded model, which treats all applications alike.
func Default() *Model { return loadDefault() }

// ReadModel reads what Write wrote, in this or an earlier release.
func ReadModel(r io.Reader) (*Model, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxModelBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxModelBytes {
		return nil, fmt.Errorf("not a model: it is larger than %d MB", maxModelBytes>>20)
	}
	var file modelFile
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file)
	switch {
	case file.Format == modelFormat && file.Version > modelVersion:
		return nil, fmt.Errorf("the model has version %d and this release reads up to %d; upgrade, or train it again",
			file.Version, modelVersion)
	case err == nil:
		err = file.check()
	}
	if err != nil {
		return nil, fmt.Errorf("not a model from stampede train: %w", err)
	}
	return newModel(file)
}

func (f *modelFile) check() error {
	if f.Format != modelFormat || f.Version < 1 {
		return errors.New("it names no format and version")
	}
	for _, p := range append(slices.Collect(maps.Values(f.Applications)), &f.General) {
		if p == nil || !slices.Contains(sensitivities, p.Sensitivity) {
			return fmt.Errorf("a sensitivity is not one of %q", sensitivities)
		}
		if p.Failing < 0 || p.Failing >= 1 {
			return errors.New("a share of failed runs is not from 0 to under 1")
		}
		if !inRange(p.Centres) {
			return errors.New("a centre lies outside 0 to 1")
		}
	}
	if slices.ContainsFunc(f.History, func(l runSummary) bool { return !inRange(l.Snapshots) }) {
		return errors.New("a snapshot lies outside 0 to 1")
	}
	return f.Growth.Check()
}

func inRange(points []features) bool {
	return !slices.ContainsFunc(points, func(p features) bool { return slices.Min(p[:]) < 0 || slices.Max(p[:]) > 1 })
}

func newModel(file modelFile) (*Model, error) {
	model, digest := &Model{file: file}, sha256.New()
	model.hiddenGrowth = private.Keep(growthPart{&model.file})
	if err := model.Write(digest); err != nil {
		return nil, err
	}
	model.name = fmt.Sprintf("%x", digest.Sum(nil)[:6])
	return model, nil
}

// Write writes the model as JSON. Equal models give equal bytes.
func (m *Model) Write(w io.Writer) error { return json.NewEncoder(w).Encode(m.file) }

// Name identifies the model by its content.
func (m *Model) Name() string { return m.name }

// Application is the name under which a model knows a run: that of its root workflow.
func Application(run *workflow.Run) string {
	for run.Parent != nil {
		run = run.Parent
	}
	return run.Name
}

// Sensitivity is how readily the model flags runs of the application.
func (m *Model) Sensitivity(application string) Sensitivity {
	return m.profileOf(application).Sensitivity
}

// RunTimes returns how long each of the application's programs takes on a sound host, by job name, and also by node
// name for nodes that recur, since one program may do jobs of very different sizes. It is empty if the model has not
// seen the application.
func (m *Model) RunTimes(application string) map[string]time.Duration {
	times := map[string]time.Duration{}
	for node, seconds := range m.profileOf(application).Nodes {
		times[node] = programNorm{Seconds: seconds}.runTime()
	}
	for name, norm := range m.profileOf(application).Programs {
		times[name] = norm.runTime()
	}
	return times
}

// TrainedOn reports whether the run with that ID had a part in the model.
func (m *Model) TrainedOn(id string) bool {
	return slices.Contains(m.file.Borrowed, id) ||
		slices.ContainsFunc(m.file.History, func(l runSummary) bool { return l.ID == id })
}

// History returns the lessons that the model rests on, so that a later Train can add to them.
func (m *Model) History() []Lesson {
	lessons := make([]Lesson, len(m.file.History))
	for i, l := range m.file.History {
		lessons[i] = Lesson{l}
	}
	return lessons
}

func (m *Model) profileOf(application string) *profile {
	if p := m.file.Applications[application]; p != nil {
		return p
	}
	return &m.file.General
}

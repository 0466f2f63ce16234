package hfw

// Sensitivity is how readily a run is flagged before its failure is certain.
type Sensitivity string

// The sensitivities.
const (
	Eager    Sensitivity = "eager"
	Balanced Sensitivity = "balanced"
	Strict   Sensitivity = "strict"
	Certain  Sensitivity = "certain" // only when a node has failed for good
)

// sensitivities are in order of preference, for when past runs cannot tell them apart.
var sensitivities = []Sensitivity{Balanced, Strict, Eager, Certain}

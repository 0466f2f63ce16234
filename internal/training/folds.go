package training

// Fold deals the examples into so many folds in turn, and returns those of one fold and all the others.
func Fold[T any](examples []T, folds, fold int) (tested, others []T) {
	for i, example := range examples {
		if i%folds == fold {
			tested = append(tested, example)
		} else {
			others = append(others, example)
		}
	}
	return tested, others
}

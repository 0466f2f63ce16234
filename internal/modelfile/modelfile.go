// Package modelfile gives every program the same --model flag.
package modelfile

import (
	"fmt"
	"os"
	"stampede/hfw"
)

// Flag is embedded in a command's grammar.
type Flag struct {
	Model string `placeholder:"FILE" env:"STAMPEDE_MODEL" help:"Use a model from 'stampede train', not the embedded one."`
}

// Load returns the model that the flag names, or else the embedded one.
func (f Flag) Load() (*hfw.Model, error) {
	if f.Model == "" {
		return hfw.Default(), nil
	}
	return Read(f.Model)
}

// Read returns the model in a file.
func Read(path string) (*hfw.Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the model: %w; 'stampede train' writes one", err)
	}
	defer file.Close()
	model, err := hfw.ReadModel(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

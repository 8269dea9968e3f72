package main

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/ext"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apiserver/pkg/cel/library"
)

// ConfigHub's vet-cel builds its environment and compiles its expression on every invocation. With PEER_KEEPS_PROGRAMS
// set, each expression is compiled once, which is cel-go's fastest mode.
var (
	cachePrograms = os.Getenv("PEER_KEEPS_PROGRAMS") != ""
	programs      sync.Map
)

type verdict struct {
	Passed           bool
	Index            int
	Details          []any `json:",omitempty"`
	FailedAttributes []any `json:",omitempty"`
}

func compile(expression string) (cel.Program, error) {
	if cached, found := programs.Load(expression); found {
		return cached.(cel.Program), nil
	}
	options := []cel.EnvOption{
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true),
		ext.Encoders(), ext.Lists(), ext.Sets(), ext.Strings(),
		library.CIDR(), library.Format(), library.IP(), library.Lists(), library.Quantity(), library.Regex(),
		library.URLs(),
	}
	for _, name := range []string{"r", "object", "resources", "params", "functionContext"} {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	environment, err := cel.NewEnv(options...)
	if err != nil {
		return nil, err
	}
	checked, issues := environment.Compile(expression)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	program, err := environment.Program(checked)
	if err == nil && cachePrograms {
		programs.Store(expression, program)
	}
	return program, err
}

// evaluate returns the value of program, converted to JSON types.
func evaluate(program cel.Program, variables map[string]any) (any, error) {
	value, _, err := program.Eval(variables)
	if err != nil {
		return nil, err
	}
	converted, err := value.ConvertToNative(reflect.TypeFor[*structpb.Value]())
	if err != nil {
		return nil, err
	}
	return converted.(*structpb.Value).AsInterface(), nil
}

func (context *unitContext) toMap() map[string]any {
	return map[string]any{
		"UnitSlug": context.UnitSlug, "UnitLabels": context.UnitLabels, "RevisionNum": float64(context.RevisionNum),
		"SpaceSlug": context.SpaceSlug, "SpaceLabels": context.SpaceLabels,
	}
}

func checkResources(expression string, pairs []string, resources []map[string]any, context *unitContext) verdict {
	program, err := compile(expression)
	if err != nil {
		return verdict{Details: []any{err.Error()}}
	}
	params := map[string]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		params[key] = value
	}
	variables := map[string]any{"resources": resources, "params": params, "functionContext": context.toMap()}
	overall := verdict{Passed: true}
	for _, resource := range resources {
		variables["r"], variables["object"] = resource, resource
		value, err := evaluate(program, variables)
		if err != nil {
			overall.Details = append(overall.Details, err.Error())
		}
		if fields, isMap := value.(map[string]any); isMap {
			attributes, _ := fields["failed_attributes"].([]any)
			overall.FailedAttributes = append(overall.FailedAttributes, attributes...)
			value = fields["passed"] != false
		}
		overall.Passed = overall.Passed && value == true
	}
	return overall
}

func evaluateText(expression string, context *unitContext, params map[string]any) (string, error) {
	program, err := compile(expression)
	if err != nil {
		return "", err
	}
	value, err := evaluate(program, map[string]any{"functionContext": context.toMap(), "params": params})
	if text, isText := value.(string); isText || err != nil {
		return text, err
	}
	return "", errors.New("the expression result is not a string")
}

package main

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"
)

type unitContext struct {
	UnitSlug    string
	UnitLabels  map[string]string
	SpaceSlug   string
	SpaceLabels map[string]string
	RevisionNum int64
}

type request struct {
	unitContext
	ConfigData          string
	FunctionInvocations []invocation
}

type invocation struct {
	Arguments []argument
	Params    map[string]any
}

type argument struct {
	Value     string
	Evaluator string
}

type response struct {
	DataHash      string
	Outputs       map[string][]byte
	Success       bool
	ErrorMessages []string
}

// execute treats every invocation as a vet-cel call. It parses the Unit once for all invocations.
func execute(input *request) (*response, error) {
	var resources []map[string]any
	for document := range strings.SplitSeq(input.ConfigData, "\n---\n") {
		var resource map[string]any
		if err := yaml.Unmarshal([]byte(document), &resource); err != nil {
			return nil, err
		}
		resources = append(resources, resource)
	}
	hash := sha256.Sum256([]byte(input.ConfigData))
	output := &response{DataHash: hex.EncodeToString(hash[:]), Outputs: map[string][]byte{}}
	var verdicts []verdict
	for index, call := range input.FunctionInvocations {
		values, err := call.evaluateArguments(&input.unitContext)
		if err != nil {
			output.ErrorMessages = append(output.ErrorMessages, err.Error())
			continue
		}
		result := checkResources(values[0], values[1:], resources, &input.unitContext)
		result.Index = index
		verdicts = append(verdicts, result)
	}
	output.Success = len(output.ErrorMessages) == 0
	var err error
	if len(verdicts) > 0 {
		output.Outputs["ValidationResult"], err = json.Marshal(verdicts)
	}
	return output, err
}

func (call *invocation) evaluateArguments(context *unitContext) ([]string, error) {
	var values []string
	for _, input := range call.Arguments {
		value, err := input.Value, error(nil)
		switch input.Evaluator {
		case "template":
			value, err = renderTemplate(input.Value, context, call.Params)
		case "cel":
			value, err = evaluateText(input.Value, context, call.Params)
		}
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	if len(values) == 0 {
		return nil, fmt.Errorf("missing expression argument")
	}
	return values, nil
}

func renderTemplate(text string, context *unitContext, params map[string]any) (string, error) {
	parsed, err := template.New("").Option("missingkey=error").Funcs(template.FuncMap{
		"toUpper":    strings.ToUpper,
		"toLower":    strings.ToLower,
		"trimSpace":  strings.TrimSpace,
		"trimPrefix": strings.TrimPrefix,
		"trimSuffix": strings.TrimSuffix,
	}).Parse(text)
	if err != nil {
		return "", err
	}
	var rendered strings.Builder
	err = parsed.Execute(&rendered, struct {
		unitContext
		Params map[string]any
	}{*context, params})
	return rendered.String(), err
}

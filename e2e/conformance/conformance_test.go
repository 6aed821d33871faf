// Package conformance_test starts Gateway API's own suite. Run it with `npm run conformance`.
package conformance_test

import (
	"flag"
	"slices"
	"testing"

	"sigs.k8s.io/gateway-api/conformance"
	"sigs.k8s.io/gateway-api/conformance/tests"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"
)

// TestNames needs no cluster, so a typo is caught before one is started.
func TestNames(t *testing.T) {
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(tests.ConformanceTests, func(test suite.ConformanceTest) bool { return test.ShortName == name }) {
			t.Errorf("the suite has no test named %q", name)
		}
	}
}

// TestConformance runs the tests that the arguments name, or else all of them.
func TestConformance(t *testing.T) {
	options := conformance.DefaultOptions(t)
	// The suite's own RunTest takes one name, and would stop it from reading the features from the GatewayClass.
	for _, test := range tests.ConformanceTests {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), test.ShortName) {
			options.SkipTests = append(options.SkipTests, test.ShortName)
		}
	}
	conformance.RunConformanceWithOptions(t, options)
}

// The OpenTelemetry Collector's OTLP receiver, feeding its file exporter:
//
//	otel-collector ADDRESS FILE
//
// It leaves out the Collector's service, which wires components from YAML and needs many more packages.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	metric "go.opentelemetry.io/otel/metric/noop"
	trace "go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"
)

type object = map[string]any

type host struct{}

func (host) GetExtensions() map[component.ID]component.Component { return nil }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func configure(factory component.Factory, settings object) component.Config {
	config := factory.CreateDefaultConfig()
	check(confmap.NewFromStringMap(settings).Unmarshal(config))
	return config
}

func main() {
	ctx := context.Background()
	telemetry := component.TelemetrySettings{
		Logger:         zap.NewNop(),
		MeterProvider:  metric.NewMeterProvider(),
		TracerProvider: trace.NewTracerProvider(),
	}

	files := fileexporter.NewFactory()
	file, err := files.CreateTraces(ctx,
		exporter.Settings{ID: component.NewID(files.Type()), TelemetrySettings: telemetry},
		configure(files, object{"path": os.Args[2], "flush_interval": "20ms"}))
	check(err)
	check(file.Start(ctx, host{}))

	otlp := otlpreceiver.NewFactory()
	server, err := otlp.CreateTraces(ctx,
		receiver.Settings{ID: component.NewID(otlp.Type()), TelemetrySettings: telemetry},
		configure(otlp, object{"protocols": object{"http": object{"endpoint": os.Args[1]}}}), file)
	check(err)
	check(server.Start(ctx, host{}))

	fmt.Println("ready")
	select {}
}

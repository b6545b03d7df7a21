// Turns Prometheus answers into a panel's data frames. This stands in for the parts of Grafana that
// are not published as packages: the data source and the registry of field options.

import * as data from '@grafana/data';
import { lastValueFrom } from 'rxjs';

const UNITS = Object.keys(data.getValueFormatterIndex());
const STANDARD = ['unit', 'min', 'max', 'decimals', 'noValue', 'thresholds', 'mappings', 'color', 'links'];
const CUSTOM = ['width', 'minWidth', 'align', 'cellOptions', 'lineStyle', 'fillOpacity', 'stacking', 'showPoints'];
const GRAPH_DEFAULTS = { drawStyle: 'line', lineWidth: 1, lineInterpolation: 'linear', axisPlacement: 'auto' };

data.standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(data.standardTransformers))].map((one) => ({
    id: one.id,
    name: one.name,
    transformation: one,
  })),
);

function option(path, isCustom) {
  const process = (value) => {
    if (path === 'unit' && value && !UNITS.includes(value)) throw new Error(`unknown unit ${value}`);
    return value;
  };
  const shouldApply = (field) => isCustom || field.type !== 'time';
  return { id: isCustom ? `custom.${path}` : path, name: path, path, isCustom, process, shouldApply };
}

const fieldConfigRegistry = new data.FieldConfigOptionsRegistry(() => [
  ...STANDARD.map((path) => option(path, false)),
  ...CUSTOM.map((path) => option(path, true)),
]);

function tableFrame({ refId, result }, isAlone) {
  const labels = [...new Set(result.flatMap((row) => Object.keys(row.metric)))].sort();
  const field = (name, type, read) => ({ name, type, values: result.map(read) });
  return data.createDataFrame({
    refId,
    fields: [
      field('Time', 'time', (row) => row.value[0] * 1000),
      ...labels.map((label) => field(label, 'string', (row) => row.metric[label] ?? '')),
      field(isAlone ? 'Value' : `Value #${refId}`, 'number', (row) => Number(row.value[1])),
    ],
  });
}

function seriesFrames({ legendFormat = '', result }, step) {
  return result.map(({ metric, value, values = [value] }) =>
    data.createDataFrame({
      fields: [
        { name: 'Time', type: 'time', config: { interval: step * 1000 }, values: values.map(([at]) => at * 1000) },
        {
          name: 'Value',
          type: 'number',
          config: {
            displayNameFromDS: legendFormat.replace(/{{(\w+)}}/g, (_, label) => metric[label] ?? ''),
            custom: { ...GRAPH_DEFAULTS },
          },
          values: values.map(([, number]) => Number(number)),
        },
      ],
    }),
  );
}

export async function framesOf(panel, step, theme) {
  const answered = panel.targets.filter((target) => target.result.length > 0);
  const frames = answered.flatMap((target) =>
    target.format === 'table' ? tableFrame(target, answered.length === 1) : seriesFrames(target, step),
  );
  return data.applyFieldOverrides({
    data: await lastValueFrom(data.transformDataFrame(panel.transformations ?? [], frames)),
    fieldConfig: panel.fieldConfig,
    fieldConfigRegistry,
    replaceVariables: (text) => text,
    theme,
  });
}

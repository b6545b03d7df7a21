// The three kinds of panel, in one style.

import * as common from '@grafana/grafana-foundation-sdk/common';
import * as dashboard from '@grafana/grafana-foundation-sdk/dashboard';
import { DataqueryBuilder, PromQueryFormat } from '@grafana/grafana-foundation-sdk/prometheus';
import * as statPanel from '@grafana/grafana-foundation-sdk/stat';
import * as tablePanel from '@grafana/grafana-foundation-sdk/table';
import * as timeseries from '@grafana/grafana-foundation-sdk/timeseries';

export const DATASOURCE = { type: 'prometheus', uid: '${datasource}' };

export type Panel = statPanel.PanelBuilder | tablePanel.PanelBuilder | timeseries.PanelBuilder;

/** The schema takes any text as a unit. Grafana 10 knows these, which the preview checks. */
export type Unit = 'none' | 'short' | 'locale' | 'percentunit' | 'bytes' | 'Bps' | 'bps' | 'cps' | 's';

interface Basics {
  title: string;
  description: string;
  width: number;
  /** Shown where the queries give nothing. */
  empty?: string;
}

interface Stat extends Basics {
  query: string;
  unit: Unit;
  /** Turns red at this value. */
  alarm?: number;
}

interface Graph extends Basics {
  unit: Unit;
  /** Queries by legend. */
  lines: Record<string, string>;
  stacked?: boolean;
  /** Matches the legends of lines that are limits. */
  limits?: string;
  /** Matches the legends of lines to fill, so that they show where another line covers them. */
  filled?: string;
  /** Colours by a pattern of legends. */
  colours?: Record<string, string>;
}

export interface Column {
  title: string;
  query: string;
  unit: Unit;
  /** Names for values, and their colours. */
  names?: Record<string, [string, string]>;
}

interface Table extends Basics {
  height?: number;
  labels: Label[];
  /** The first column chooses the rows and their order. */
  columns: [Column, ...Column[]];
  rows: number;
  /** Gives each value of this label that many rows, where their amounts cannot be compared. */
  rowsOfEach?: Label;
  lowestFirst?: boolean;
  /** The title of another column to order the rows by. */
  sortBy?: string;
  /** The only labels to link, in a table whose empty cells would link to nothing. */
  linked?: Label[];
}

/** Column titles, and the widths of those that are always short. */
const LABELS = {
  instance: ['Host', 0],
  device: ['Device', 120],
  port: ['Port', 60],
  workload: ['Workload', 0],
  comm: ['Process', 0],
  pid: ['PID', 85],
  resource: ['Resource', 100],
  alertname: ['Alert', 210],
  finding: ['Finding', 250],
  collector: ['Collector', 0],
  verb: ['Call', 0],
  errno: ['Error', 130],
  cause: ['Cause', 90],
  site: ['Call site', 440],
  peer: ['Peer', 0],
  peer_instance: ["The peer's host", 0],
} as const;
type Label = keyof typeof LABELS;

/** The palette would give ERR whichever colour came next, green included. */
export const STATE_COLOURS = {
  '.*(RTS|CONNECT)': 'green',
  '.*(INIT|RTR|LISTEN)': 'blue',
  '.*RESET': 'purple',
  '.*(IDLE|ADDR_BOUND)': 'yellow',
  '.*(ERR|SQE|DISCONNECT)': 'red',
};

function query(expression: string, position: number): DataqueryBuilder {
  return new DataqueryBuilder()
    .datasource(DATASOURCE)
    .refId(String.fromCharCode(65 + position))
    .expr(expression);
}

function steps(base: string, ...further: [number, string][]): dashboard.ThresholdsConfigBuilder {
  return new dashboard.ThresholdsConfigBuilder()
    .mode(dashboard.ThresholdsMode.Absolute)
    .steps([{ value: null, color: base }, ...further.map(([value, color]) => ({ value, color }))]);
}

function describe<Builder extends Panel>(panel: Builder, basics: Basics): Builder {
  panel.title(basics.title).description(basics.description).span(basics.width);
  panel.datasource(DATASOURCE);
  if (basics.empty) panel.noValue(basics.empty);
  return panel;
}

export function stat(spec: Stat): Panel {
  return describe(new statPanel.PanelBuilder(), spec)
    .height(3)
    .unit(spec.unit)
    .thresholds(spec.alarm ? steps('green', [spec.alarm, 'red']) : steps('text'))
    .graphMode(common.BigValueGraphMode.None)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(['lastNotNull']))
    .withTarget(query(spec.query, 0).instant());
}

export function graph(spec: Graph): Panel {
  // A table under the graph shows three names and hides the rest.
  const isWide = spec.width >= 10;
  const panel = describe(new timeseries.PanelBuilder(), spec)
    .height(8)
    .unit(spec.unit)
    .min(0)
    .colorScheme(new dashboard.FieldColorBuilder().mode(dashboard.FieldColorModeId.PaletteClassic))
    .showPoints(common.VisibilityMode.Never)
    .tooltip(
      new common.VizTooltipOptionsBuilder()
        .mode(common.TooltipDisplayMode.Multi)
        .sort(common.SortOrder.Descending),
    )
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(isWide ? common.LegendDisplayMode.Table : common.LegendDisplayMode.List)
        .placement(isWide ? common.LegendPlacement.Right : common.LegendPlacement.Bottom)
        .calcs(isWide ? ['lastNotNull'] : [])
        .sortBy('Last *')
        .sortDesc(true),
    )
    .targets(
      Object.entries(spec.lines).map(([legend, expression], position) =>
        query(expression, position).range().legendFormat(legend),
      ),
    );
  if (spec.stacked) {
    panel.fillOpacity(35).stacking(new common.StackingConfigBuilder().mode(common.StackingMode.Normal));
  }
  for (const [legend, fixedColor] of Object.entries(spec.colours ?? {})) {
    panel.overrideByRegexp(legend, [{ id: 'color', value: { mode: 'fixed', fixedColor } }]);
  }
  if (spec.filled) panel.overrideByRegexp(spec.filled, [{ id: 'custom.fillOpacity', value: 25 }]);
  if (spec.limits) {
    panel.overrideByRegexp(spec.limits, [
      { id: 'custom.lineStyle', value: { fill: 'dash', dash: [10, 10] } },
      { id: 'color', value: { mode: 'fixed', fixedColor: 'red' } },
    ]);
  }
  return panel;
}

/** The dashboard that a click on a cell opens, and the variables that it takes from the row. */
const CLICKS: Partial<Record<Label, [string, Label[]]>> = {
  instance: ['host', ['instance']],
  device: ['host', ['instance', 'device']],
  workload: ['process', ['workload']],
  pid: ['process', ['instance', 'workload', 'pid']],
};

/** The other variables keep their values. */
function rowLink(label: Label): dashboard.DynamicConfigValue[] {
  const click = CLICKS[label];
  if (!click) return [];
  const [page, fromRow] = click;
  const variables = [...new Set<Label>(['instance', 'device', 'workload', ...fromRow])].map((name) =>
    fromRow.includes(name)
      ? `var-${name}=\${__data.fields.${LABELS[name][0]}:percentencode}`
      : `\${${name}:queryparam}`,
  );
  const url = [`/d/rdma-${page}?\${__url_time_range}`, '${datasource:queryparam}', ...variables];
  return [{ id: 'links', value: [{ title: `Open this ${LABELS[label][0]}`, url: url.join('&') }] }];
}

function columnStyle(column: Column): dashboard.DynamicConfigValue[] {
  const style: dashboard.DynamicConfigValue[] = [{ id: 'unit', value: column.unit }];
  if (column.unit === 'locale') style.push({ id: 'decimals', value: 1 });
  if (column.unit === 'percentunit') {
    style.push(
      { id: 'min', value: 0 },
      { id: 'max', value: 1 },
      { id: 'thresholds', value: steps('green', [0.6, 'orange'], [0.8, 'red']).build() },
      { id: 'custom.cellOptions', value: { type: 'gauge', mode: 'basic' } },
    );
  }
  if (column.names) {
    const options = Object.fromEntries(
      Object.entries(column.names).map(([value, [text, color]]) => [value, { text, color }]),
    );
    style.push(
      { id: 'mappings', value: [{ type: 'value', options }] },
      { id: 'custom.cellOptions', value: { type: 'color-text' } },
    );
  }
  return style;
}

export function table(spec: Table): Panel {
  const keys = spec.labels.join(', ');
  const cells = (column: Column): string => `max by (${keys}) (${column.query})`;
  const each = spec.rowsOfEach ? ` by (${spec.rowsOfEach}) ` : '';
  const rows = `${spec.lowestFirst ? 'bottomk' : 'topk'}${each}(${spec.rows}, ${cells(spec.columns[0])})`;
  const targets = spec.columns.map((column, position) =>
    query(position === 0 ? rows : `${cells(column)} and ${rows}`, position)
      .instant()
      .format(PromQueryFormat.Table),
  );
  const titles: [string, string][] = [
    ...spec.labels.map((label): [string, string] => [label, LABELS[label][0]]),
    // Grafana adds the query's letter only where more than one query has an answer.
    ['Value', spec.columns[0].title],
    ...spec.columns.map((column, at): [string, string] => [
      `Value #${targets[at].build().refId}`,
      column.title,
    ]),
  ];
  const panel = describe(new tablePanel.PanelBuilder(), spec)
    .height(spec.height ?? 8)
    .minWidth(80)
    .targets(targets)
    .sortBy([
      new common.TableSortByFieldStateBuilder()
        .displayName(spec.sortBy ?? spec.columns[0].title)
        .desc(!spec.lowestFirst),
    ])
    .withTransformation({ id: 'merge', options: {} })
    .withTransformation({
      id: 'organize',
      options: {
        excludeByName: { Time: true },
        indexByName: Object.fromEntries(titles.map(([name], position) => [name, position])),
        renameByName: Object.fromEntries(titles),
      },
    });
  // Without this, the text for an empty table would also fill every empty cell.
  panel.overrideByRegexp('.*', [{ id: 'noValue', value: '-' }]);
  for (const label of spec.labels) {
    const [title, width] = LABELS[label];
    const links = (spec.linked ?? spec.labels).includes(label) ? rowLink(label) : [];
    const style = [...links, ...(width ? [{ id: 'custom.width', value: width }] : [])];
    if (style.length > 0) panel.overrideByName(title, style);
  }
  for (const column of spec.columns) panel.overrideByName(column.title, columnStyle(column));
  return panel;
}

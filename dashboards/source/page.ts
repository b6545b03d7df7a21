// What the dashboards share: variables, links and layout.

import * as dashboard from '@grafana/grafana-foundation-sdk/dashboard';

import { DATASOURCE, Panel } from './panels';
import { DEVICE, HOST } from './queries';

/** Grafana 10.0's, so that later versions apply their migrations. */
const SCHEMA_VERSION = 38;

const TITLES = { fleet: 'Fleet', host: 'Host and device', process: 'Process or job' };

interface Page {
  name: keyof typeof TITLES;
  description: string;
  variables?: dashboard.QueryVariableBuilder[];
  /** Panels by the title of their row. */
  rows: Record<string, Panel[]>;
  /** Further rows, for what most hosts lack or few people need. */
  collapsed?: Record<string, Panel[]>;
}

export function variable(name: string, label: string, selector: string): dashboard.QueryVariableBuilder {
  return new dashboard.QueryVariableBuilder(name)
    .label(label)
    .datasource(DATASOURCE)
    .query(`label_values(${selector}, ${name})`)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.AlphabeticalAsc)
    .multi(true)
    .includeAll(true)
    .allValue('.*')
    .current({ text: 'All', value: '$__all' });
}

/** Moves each panel into its row, and the rows up, as Grafana saves them. */
function collapse(panels: (dashboard.Panel | dashboard.RowPanel)[]): dashboard.RowPanel[] {
  const rows: dashboard.RowPanel[] = [];
  const top = panels[0]?.gridPos?.y ?? 0;
  let shift = 0;
  for (const panel of panels) {
    const at = panel.gridPos as dashboard.GridPos;
    if (panel.type === 'row') shift = at.y - top - rows.length;
    at.y -= shift;
    if (panel.type === 'row') rows.push({ ...(panel as dashboard.RowPanel), collapsed: true, panels: [] });
    else rows[rows.length - 1].panels.push(panel);
  }
  return rows;
}

export function page(spec: Page): dashboard.Dashboard {
  const builder = new dashboard.DashboardBuilder(`RDMA / ${TITLES[spec.name]}`)
    .uid(`rdma-${spec.name}`)
    .description(spec.description)
    .tags(['rdma'])
    .time({ from: 'now-6h', to: 'now' })
    .refresh('1m')
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .variables([
      new dashboard.DatasourceVariableBuilder('datasource').label('Data source').type('prometheus'),
      variable('instance', 'Host', 'rdma_exporter_info'),
      variable('device', 'Device', `rdma_device_info{${HOST}}`),
      variable('workload', 'Workload', `rdma_workload:used:sum{${DEVICE}}`),
      ...(spec.variables ?? []),
    ]);
  for (const [name, title] of Object.entries(TITLES)) {
    if (name === spec.name) continue;
    builder.link(
      new dashboard.DashboardLinkBuilder(title)
        .type(dashboard.DashboardLinkType.Link)
        .icon('dashboard')
        .url(`/d/rdma-${name}`)
        .keepTime(true)
        .includeVars(true),
    );
  }
  let id = 0;
  for (const [title, panels] of Object.entries({ ...spec.rows, ...spec.collapsed })) {
    builder.withRow(new dashboard.RowBuilder(title).id(++id));
    for (const panel of panels) builder.withPanel(panel.id(++id));
  }
  const built = builder.build();
  const all = built.panels ?? [];
  const open = Object.values(spec.rows).reduce((count, panels) => count + 1 + panels.length, 0);
  return { ...built, panels: [...all.slice(0, open), ...collapse(all.slice(open))], schemaVersion: SCHEMA_VERSION };
}

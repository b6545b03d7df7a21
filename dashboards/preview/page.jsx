// Runs in the browser: lays out one dashboard as Grafana's grid does.

import { createTheme, dateTime, ThemeContext } from '@grafana/data';
import { BigValue, GlobalStyles, PanelChrome, Table, TimeSeries } from '@grafana/ui';
import React from 'react';
import { createRoot } from 'react-dom/client';
import 'uplot/dist/uPlot.min.css';

import { framesOf } from './frames.mjs';

const theme = createTheme();
const [COLUMN, ROW, GAP] = [66, 38, 8];

function content(panel, frames, size, range) {
  const { options } = panel;
  if (frames.length === 0) return <p>{panel.fieldConfig.defaults.noValue ?? 'No data'}</p>;
  if (panel.type === 'table') {
    return <Table {...size} data={frames[0]} initialSortBy={options.sortBy} cellHeight={options.cellHeight} />;
  }
  if (panel.type === 'stat') {
    const { display, values } = frames[0].fields[1];
    return <BigValue {...size} {...options} theme={theme} value={display(values[0])} />;
  }
  return <TimeSeries {...size} frames={frames} timeRange={range} timeZone="utc" legend={options.legend} />;
}

async function place(panel, range, step) {
  const { x, y, w, h } = panel.gridPos;
  const style = { position: 'absolute', left: x * COLUMN + GAP, top: y * ROW + GAP };
  if (panel.type === 'row') return <h5 key={panel.id} style={style}>{panel.collapsed && '> '}{panel.title}</h5>;
  const frames = await framesOf(panel, step, theme);
  return (
    <div key={panel.id} style={style}>
      <PanelChrome
        title={panel.title}
        width={w * COLUMN - GAP}
        height={h * ROW - GAP}
        padding={panel.type === 'timeseries' ? 'md' : 'none'}
      >
        {(width, height) => content(panel, frames, { width, height }, range)}
      </PanelChrome>
    </div>
  );
}

globalThis.draw = async (dashboard, start, end, step) => {
  const [from, to] = [dateTime(start * 1000), dateTime(end * 1000)];
  const panels = await Promise.all(dashboard.panels.map((one) => place(one, { from, to, raw: { from, to } }, step)));
  const { body } = globalThis.document;
  body.style.cssText = `margin: 0; font: 14px Inter, sans-serif; color: ${theme.colors.text.primary};
    background: ${theme.colors.background.canvas}`;
  createRoot(body).render(
    <ThemeContext.Provider value={theme}>
      <GlobalStyles />
      <style>{'* { box-sizing: border-box } table { border-collapse: collapse } a { text-decoration: none }'}</style>
      {panels}
    </ThemeContext.Provider>,
  );
};

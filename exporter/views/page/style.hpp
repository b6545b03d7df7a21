#pragma once

#include <string_view>

namespace rdma {

inline constexpr std::string_view kPageStyle = R"(
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --text: #1c2128; --faint: #59636e;
  --line: #d8dee4; --accent: #0b62c4; --good: #16753a; --warning: #8f5c00; --bad: #c4222c }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f1318; --card: #191f27; --text: #e3e8ee; --faint: #9aa5b1; --line: #333c47;
    --accent: #62aeff; --good: #56cf7a; --warning: #e5b140; --bad: #ff8078 } }
* { box-sizing: border-box }
body { margin: 0 auto; padding: 1rem 1.25rem 2rem; max-width: 76rem; background: var(--page);
  color: var(--text); font: 15px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums }
header { display: flex; flex-wrap: wrap; gap: .25rem 1.25rem; align-items: baseline }
h1 { font-size: 1.4rem; margin: 0 auto 0 0 }
h2 { font-size: 1.1rem; margin: 1.5rem 0 .5rem }
h3 { font-size: 1.05rem; margin: 0 }
p { margin: .25rem 0 }
a { color: var(--accent) }
summary { cursor: pointer }
.devices { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)) }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 6px;
  padding: .6rem .9rem; overflow-x: auto }
.notice { margin-top: 1rem; border-color: currentColor; font-weight: 600 }
table { width: 100%; border-collapse: collapse }
th, td { padding: .2rem .5rem; text-align: left; white-space: nowrap }
th:first-child, td:first-child { padding-left: 0 }
th { color: var(--faint); font-weight: 500 }
thead + tbody td { border-top: 1px solid var(--line) }
.number { text-align: right }
.words { white-space: normal; overflow-wrap: anywhere; min-width: 8rem }
.track { width: 100% }
.bar { height: .6rem; min-width: 3rem; border-radius: 3px; background: var(--line); overflow: hidden }
.bar div { height: 100%; background: currentColor }
.leak h3 { overflow-wrap: anywhere }
.leak th { vertical-align: top; width: 5rem }
.ages { display: flex; align-items: flex-end; gap: 2px; height: 1.8rem; max-width: 24rem }
.ages div { flex: 1; background: var(--accent) }
.ages span { padding: 0 .3rem; white-space: nowrap }
.finding { border-left: 4px solid currentColor; overflow-wrap: anywhere }
.finding p:not(.summary) { color: var(--text) }
.summary { font-weight: 600 }
.notes { margin-top: 1rem; overflow-wrap: anywhere }
.notes .finding { margin: .25rem 0 .5rem } .notes .finding .summary { display: none }
.counters, .limit { overflow-wrap: anywhere; white-space: normal }
pre { overflow-x: auto; margin: .5rem 0 }
.entry { margin-top: 1rem }
@media (max-width: 50rem) {
  body { padding: .75rem }
  .bar { min-width: 1.5rem }
  .list thead, .list .zero, .list td:empty { display: none }
  .list tr { display: flex; flex-wrap: wrap; gap: 0 .9rem; padding: .35rem 0 }
  .list tr + tr { border-top: 1px solid var(--line) }
  .list td, .list thead + tbody td { padding: 0; border: 0; min-width: 0 }
  .list td:not(:first-child)::before { content: attr(data-title) " "; color: var(--faint) }
  .list .name { flex-basis: 100%; font-weight: 600 } }
.used { color: var(--accent) } .faint { color: var(--faint) } .good { color: var(--good) }
.warning { color: var(--warning) } .bad { color: var(--bad) }
)";

}  // namespace rdma

// https://nodejs.org/api/perf_hooks.html

import { lacks } from '../internal/natives.ts';

export const perfHooks = lacks(
  { performance, Performance, PerformanceEntry, PerformanceObserver, PerformanceObserverEntryList },
  'perf_hooks.',
  `PerformanceMark PerformanceMeasure
  PerformanceResourceTiming monitorEventLoopDelay eventLoopUtilization timerify createHistogram createSlidingWindowHistogram
  importHistogram constants`,
);

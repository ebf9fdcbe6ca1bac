// https://nodejs.org/api/perf_hooks.html

import { lacks } from '../internal/natives.ts';

export const perfHooks = lacks(
  { performance, PerformanceObserver, PerformanceObserverEntryList },
  'perf_hooks.',
  `Performance PerformanceEntry PerformanceMark PerformanceMeasure
  PerformanceResourceTiming monitorEventLoopDelay eventLoopUtilization timerify createHistogram createSlidingWindowHistogram
  importHistogram constants`,
);

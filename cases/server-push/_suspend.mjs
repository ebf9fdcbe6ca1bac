// What every server here does with a poll that has nothing to say: it parks the request, without a thread, until
// `resumeAll` or a timeout.
const suspended = new Set();

export function suspend(timeout = 30_000) {
  return new Promise((resolve) => {
    const resume = () => {
      clearTimeout(timer);
      suspended.delete(resume);
      resolve();
    };
    const timer = setTimeout(resume, timeout);
    suspended.add(resume);
  });
}

export function resumeAll() {
  for (const resume of suspended) resume();
}

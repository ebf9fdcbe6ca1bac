// @claim possible output "patient", "urgent: idle"
// @claim possible output "urgent: timed out", "patient"
// @refuted possible output "urgent: idle", "patient"
requestIdleCallback(() => console.log("patient"));
requestIdleCallback(({ didTimeout }) => console.log("urgent:", didTimeout ? "timed out" : "idle"), { timeout: 50 });

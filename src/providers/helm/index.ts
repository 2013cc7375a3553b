export { Chart, type ChartInputs, type ChartOptions } from "./chart.ts";

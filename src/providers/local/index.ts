export { Command, type CommandInputs } from "./command.ts";
export { File, type FileInputs } from "./file.ts";
export { Service, type ServiceInputs } from "./service/service.ts";

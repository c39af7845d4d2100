/** Checks records against ASIM's lists of fields. */

import { existsSync, readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";

/** Microsoft's field list is not ours to publish, so it lies beside the checkout. */
const SHARED = new URL("../../../../../../../shared/", import.meta.url);
const LIST = new URL("reference/asim-fields.csv", SHARED);

/** A clone with no such folder beside it skips these checks. Where the folder exists, CI fails if the list is gone. */
export const hasNoFieldList = !existsSync(LIST) && (process.env.CI !== "true" || !existsSync(SHARED));

const TYPES = {
  string: (value) => typeof value === "string" && value !== "",
  int: (value) => Number.isInteger(value),
  datetime: (value) => typeof value === "string" && new Date(value).toJSON() === value,
  dynamic: (value) => typeof value === "object" && value !== null,
};

/** The list leaves out this column of every table, and has one that the AgentEvent table lacks. */
const TIME_GENERATED = { ColumnName: "TimeGenerated", ColumnType: "datetime", Class: "Mandatory", ListOfValues: "" };
const isColumn = ({ ColumnName, Class }) => Class !== "Alias" && ColumnName !== "ActingOriginalAppType";

/** Gives a function that lists where a record departs from its schema. */
export function fieldChecker() {
  const rows = parse(readFileSync(LIST), { columns: true }).filter(isColumn);
  return (record): string[] => {
    const columns = [TIME_GENERATED, ...rows.filter(({ Schema }) => Schema === record.EventSchema)];
    const unknown = Object.keys(record).filter((name) => !columns.some(({ ColumnName }) => ColumnName === name));
    const faults = columns.flatMap(({ ColumnName: name, ColumnType, Class, ListOfValues }) => {
      const value = record[name];
      const isNeeded = Class === "Mandatory" || (Class === "Conditional" && name.replace(/Type$/, "") in record);
      if (value === undefined) return isNeeded ? [`${name} is missing`] : [];
      if (!TYPES[ColumnType](value)) return [`${name} is no ${ColumnType}`];
      return ListOfValues === "" || ListOfValues.split("|").includes(value) ? [] : [`${name} cannot be ${value}`];
    });
    return [...unknown.map((name) => `${name} is unknown`), ...faults];
  };
}

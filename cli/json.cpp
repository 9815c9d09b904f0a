#include "json.hpp"

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "core/settings.hpp"
#include "plan/selector.hpp"

namespace anygemm::cli {
namespace {

using Json = nlohmann::ordered_json;

void print(const Json& document) {
  // File names need not be UTF-8.
  std::puts(document.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
}

const char* kind_of(Exit exit) {
  switch (exit) {
    case Exit::success: return "success";
    case Exit::wrong_result: return "wrong_result";
    case Exit::usage: return "usage";
    case Exit::bad_input: return "bad_input";
    case Exit::cannot_write: return "cannot_write";
    case Exit::no_device: return "no_device";
    case Exit::out_of_memory: return "out_of_memory";
    case Exit::device_failure: return "device_failure";
    case Exit::internal: break;
  }
  return "internal";
}

Json json_of(const DeviceInfo& device) {
  return {{"label", plan::label_of(device)},
          {"backend", device.backend},
          {"index", device.index},
          {"name", device.name},
          {"uuid", device.uuid},
          {"pci", device.pci},
          {"memory_bytes", device.memory_bytes},
          {"architecture", device.architecture},
          {"processors", device.processors}};
}

Json json_of(const Extent& size) { return {{"m", size.m}, {"n", size.n}, {"k", size.k}, {"batch", size.batch}}; }

Json json_of(const Report& report) {
  return {{"route", name_of(report.route)},
          {"moduli", report.moduli},
          {"refused_entries", report.refused_entries},
          {"workspace_bytes", report.workspace_bytes},
          {"staged_bytes", report.staged_bytes}};
}

Json json_of(const BenchRow& row, const Measurement& measurement) {
  return {{"seconds", measurement.seconds},
          {"tflops", row.tflops(measurement)},
          {"rms_error", measurement.errors.rms},
          {"worst_error", measurement.errors.worst}};
}

Json json_of(const BenchRow& row) {
  return {{"type", name_of(row.product.type)},
          {"size", json_of(row.product.size)},
          {"trans", row.product.transpositions.letters()},
          {"anygemm", json_of(row, row.ours)},
          {"vendor", json_of(row, row.vendor)},
          {"speedup", row.speedup()},
          {"report", json_of(row.report)},
          {"samples", row.samples},
          {"error_bound", row.bound},
          {"passed", row.passed()}};
}

Json json_of(const plan::Feed& feed) { return {{"staged", feed.staged}, {"packed", feed.packed}}; }

Json json_of(const DeviceList::Entry& entry) {
  Json device = json_of(entry.info);
  device["selected"] = entry.selected;
  device["estimated_rates"] = {{"fp64", entry.rates.fp64},         {"fp32", entry.rates.fp32},
                               {"own_int8", entry.rates.own_int8}, {"vendor_int8", entry.rates.vendor_int8},
                               {"memory", entry.rates.memory},     {"staging", entry.rates.staging}};
  return device;
}

template <class Item>
Json json_of(const std::vector<Item>& items) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(json_of(item));
  return array;
}

}  // namespace

void print_json(const DeviceInfo& device, const BenchRequest& request, const std::vector<BenchRow>& rows) {
  print({{"device", json_of(device)},
         {"seconds", request.seconds},
         {"rounds", request.rounds},
         {"phi", request.phi},
         {"seed", request.seed},
         {"results", json_of(rows)},
         {"passed", std::ranges::all_of(rows, &BenchRow::passed)}});
}

void print_json(const MultiplyResult& result) {
  print({{"device", json_of(result.device)},
         {"output", result.output},
         {"type", name_of(result.type)},
         {"size", json_of(result.size)},
         {"seconds", result.seconds},
         {"report", json_of(result.report)}});
}

void print_json(const Explanation& explanation) {
  const plan::Plan& plan = explanation.plan;
  const plan::Problem& problem = plan.problem;
  const Json residue_seconds = plan.residue_seconds > 0 ? Json(plan.residue_seconds) : Json();
  print({{"device", json_of(explanation.device)},
         {"type", name_of(problem.input)},
         {"size", json_of(problem.size)},
         {"operands", {{"a", json_of(problem.a)}, {"b", json_of(problem.b)}, {"c", json_of(problem.c)}}},
         {"reads_c", problem.reads_c},
         {"route", name_of(plan.route)},
         {"reason", plan::describe(plan.reason)},
         {"block", json_of(plan.block)},
         {"budget_bytes", explanation.budget},
         {"workspace_bytes", plan.workspace.bytes},
         {"estimated_seconds", {{"vendor", plan.vendor_seconds}, {"residue", residue_seconds}}}});
}

void print_json(const DeviceList& list) {
  print({{"selector", list.selector},
         {"selection_error", list.selection_error ? Json(*list.selection_error) : Json()},
         {"devices", json_of(list.entries)},
         {"notes", list.notes}});
}

void print_json(const Failure& failure) {
  print({{"error", {{"kind", kind_of(failure.exit())}, {"exit_code", failure.exit()}, {"message", failure.what()}}}});
}

void print_json(const char* key, const std::string& text) { print({{key, text}}); }

}  // namespace anygemm::cli

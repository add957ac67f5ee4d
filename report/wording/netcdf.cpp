// The words for what netCDF and PnetCDF refuse or demand.
#include "wording/netcdf.h"

namespace rollcall::wording {
namespace {

using Why = facts::NetcdfRefusal::Why;

std::string_view collective_access(const Context& context) {
    if (context.from_fortran) return "nf90_var_par_access(ncid, varid, NF90_COLLECTIVE)";
    return context.from_python ? "variable.set_collective(True)" : "nc_var_par_access(ncid, varid, NC_COLLECTIVE)";
}

// How a rank takes part in a collective transfer if it has no data.
std::string_view without_data(bool from_python) {
    return from_python ? ". netCDF4-python makes no call for an empty slice, so a rank without data must repeat part "
                         "of another's"
                       : ", with a count of zero where a rank has no data";
}

std::string_view reason_in_words(Why why) {
    switch (why) {
        case Why::independent_growth:
            return ", since an unlimited dimension cannot grow under independent access";
        case Why::filter:
            return ", since a compressed variable cannot be written under independent access";
        case Why::define_mode:
            return ", since the file was in define mode";
        case Why::data_mode:
            return ", since the file was in data mode";
        case Why::collective_mode:
            return ", since it is an independent call and the file was in collective mode";
        case Why::independent_mode:
            return ", since it is a collective call and the file was in independent mode";
        case Why::outside_variable:
            return ", since it reaches outside the variable";
        case Why::pending_requests:
        case Why::other:
            break;
    }
    return "";
}

std::string remedy_for(Why why, Call call, const Context& context) {
    const std::string prefix =
        std::string(context.from_fortran ? "nf90" : "nc") + (info(call).api == Api::pnetcdf ? "mpi" : "");
    switch (why) {
        case Why::independent_growth:
        case Why::filter:
            return fmt::format(
                "Access is independent until it is changed, each time the file is opened. Call {} on every rank first, "
                "and then make each write on every rank{}.",
                collective_access(context), without_data(context.from_python));
        case Why::define_mode:
            return fmt::format("Call {}_enddef on every rank first.", prefix);
        case Why::data_mode:
            return fmt::format("Put it between {0}_redef and {0}_enddef, on every rank.", prefix);
        case Why::collective_mode:
            return fmt::format(
                "Make the `_all` form of the call on every rank, or have every rank call {}_begin_indep_data first.",
                prefix);
        case Why::independent_mode:
            return fmt::format(
                "Have every rank call {}_end_indep_data first, or use the form of the call without `_all`.", prefix);
        case Why::outside_variable:
            return "Check start and count against the dimensions' lengths. Indices start at 0 in C and at 1 in "
                   "Fortran, where the dimensions are in the opposite order.";
        case Why::pending_requests:
            return fmt::format(
                "A nonblocking call only queues its transfer. Call {}_wait_all on every rank before the close.",
                prefix);
        case Why::other:
            break;
    }
    return "Check the status that each call returns.";
}

}  // namespace

Text describe(const Context& context, const facts::NetcdfRefusal& refusal) {
    const Call call = refusal.call.call;
    const std::string remedy = remedy_for(refusal.why, call, context);
    if (refusal.why == Why::pending_requests) {
        return {fmt::format("{} closed {} with requests still pending, and {} cancelled them", refusal.ranks.words(),
                            context.name(refusal.file), call_name(call)),
                remedy};
    }
    const Shape shape = info(call).shape;
    const std::string_view loss = shape == Shape::nc_write  ? "That data did not reach the file. "
                                  : shape == Shape::nc_read ? "Nothing was read. "
                                                            : "";
    return {fmt::format("{}{}{}{}{} failed on {}{}", call_name(call), refusal.call.subject.empty() ? "" : " on ",
                        refusal.call.subject, refusal.file ? " in " : "", context.name(refusal.file),
                        refusal.ranks.words(), reason_in_words(refusal.why)),
            std::string(loss) + remedy};
}

std::string advice_for_lone_netcdf_call(Call call, bool from_python) {
    const std::string name = call_name(call);
    const CallInfo& row = info(call);
    if (is_one_of(row.shape, {Shape::nc_define, Shape::nc_attribute})) {
        return fmt::format(
            "{} changes the file's header, so every rank must call it, with the same arguments and in the same order. "
            "If only one rank knows them, broadcast them first.",
            name);
    }
    if (row.shape == Shape::nc_wait)
        return fmt::format("Every rank must call {} equally often, even one that has no requests.", name);
    if (row.shape == Shape::nc_inquire) {
        return fmt::format(
            "In a parallel netCDF-4 file a look-up can be collective: the first about a variable or its attributes, "
            "and one of an unlimited dimension's length. Call {} on every rank, and use the answer where it is needed.",
            name);
    }
    if (!is_one_of(row.shape, {Shape::nc_write, Shape::nc_read})) {
        return fmt::format("{} is collective: every rank that opened the file must call it, in the same order.", name);
    }
    if (row.api == Api::pnetcdf) {
        return fmt::format(
            "Every rank must call {} equally often, with a count of zero if it has no data. For some ranks alone, use "
            "the form without `_all`, between ncmpi_begin_indep_data and ncmpi_end_indep_data.",
            name);
    }
    return fmt::format("Under collective access every rank must {} the variable equally often{}.",
                       row.shape == Shape::nc_write ? "write" : "read", without_data(from_python));
}

std::string advice_for_unlike_access(const Context& context) {
    return fmt::format("Call {} on every rank or on none.", collective_access(context));
}

std::string advice_for_hidden_collective(Call call) {
    return fmt::format(
        "{} had to do collective work first: in a netCDF-4 file, the first transfer ends define mode and reads the "
        "variable's metadata. Call nc_enddef and nc_inq_var on every rank before some ranks go on alone.",
        call_name(call));
}

}  // namespace rollcall::wording

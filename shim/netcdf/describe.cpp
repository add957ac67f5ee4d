// Each role of a parameter adds its own words.
#include "netcdf/describe.h"

#include "netcdf/values.h"

namespace rollcall::netcdf {
namespace {

constexpr int most_dimensions = 1024;  // NC_MAX_VAR_DIMS

std::string_view text_at(Word pointer) { return pointer != 0 ? reinterpret_cast<const char*>(pointer) : ""; }

class Describer {
  public:
    Describer(Call call, Word* words, const File& file, int group)
        : call_(call), words_(words), given_(call, words), file_(file) {
        const auto known = file.variables.find({group, given_.get<int>(Arg::varid)});
        if (given_.row.has(Arg::varid) && known != file.variables.end()) variable_ = &known->second;
        found_.subject = mix(group, 0);
    }

    Description describe() && {
        add_subject();
        found_.arguments = found_.subject;
        if (given_.row.has(Trait::collective) || given_.row.shape == Shape::nc_access) add_fields();
        return std::move(found_);
    }

  private:
    [[nodiscard]] std::string dimension_name(int id) const {
        const auto known = file_.dimensions.find(id);
        return known != file_.dimensions.end() ? known->second : "dimension " + std::to_string(id);
    }

    // "pressure", "pressure:units" or ":history", as ncdump has them.
    void add_subject() {
        const int varid = given_.get<int>(Arg::varid);
        if (given_.row.has(Arg::varid) && varid != File::global) {
            const bool named = variable_ != nullptr && !variable_->name.empty();
            found_.text = named ? variable_->name : "variable " + std::to_string(varid);
            found_.subject = mix(found_.subject, varid);
        }
        if (given_.row.has(Arg::dimid)) {
            found_.text = dimension_name(given_.get<int>(Arg::dimid));
            found_.subject = mix(found_.subject, given_.get<int>(Arg::dimid));
        }
        for (const Arg role : {Arg::name, Arg::attribute}) {
            if (!given_.row.has(role)) continue;
            found_.text.append(role == Arg::attribute ? ":" : "").append(text_at(given_.get(role)));
            found_.subject = hash_text(text_at(given_.get(role)), found_.subject);
        }
    }

    void add_fields() {
        if (given_.row.has(Arg::xtype) || given_.row.has(Arg::values)) add("type", type_name(type()));
        if (given_.row.has(Arg::length)) {
            const bool unlimited = given_.row.has(Arg::new_dimid) && given_.get(Arg::length) == 0;
            add("length", unlimited ? "NC_UNLIMITED" : std::to_string(given_.get<std::int64_t>(Arg::length)));
        }
        for (const Arg role : {Arg::second_name, Arg::second_text}) {
            if (given_.row.has(role)) add("new name", text_at(given_.get(role)));
        }
        if (given_.row.has(Arg::dimids)) add_dimensions();
        if (given_.row.shape == Shape::nc_access) {
            add("access", given_.get<int>(Arg::setting) != 0 ? "NC_COLLECTIVE" : "NC_INDEPENDENT");
        } else {
            add_settings();
        }
        // Each of these is ignored unless the setting before it is 0: NC_CHUNKED, or filling on.
        if (variable_ != nullptr && given_.get<int>(Arg::setting) == 0) {
            if (const auto* sizes = given_.get<const std::size_t*>(Arg::chunk_sizes)) add_chunks(sizes);
            const Values fill = describe_values(variable_->type, Suffix::none, given_.get<void*>(Arg::fill_value), 1);
            if (!fill.shown.empty()) add("fill value", fill.shown, fill.hash);
        }
        if (given_.row.has(Arg::values)) add_values();
    }

    void add_dimensions() {
        const int count = given_.get<int>(Arg::ndims);
        const auto* ids = given_.get<const int*>(Arg::dimids);
        std::string names;
        std::uint64_t hash = mix(count, 0);
        for (int at = 0; ids != nullptr && count <= most_dimensions && at < count; ++at) {
            names += (at > 0 ? ", " : "") + dimension_name(ids[at]);
            hash = mix(hash, ids[at]);
        }
        add("dimensions", "(" + names + ")", hash);
    }

    void add_settings() {
        std::size_t count = given_.row.parameters.size();
        // The level is ignored unless deflation is on.
        if (call_ == netcdf_call(NetcdfRow::nc_def_var_deflate) && static_cast<int>(words_[count - 2]) == 0) --count;
        std::string list;
        for (std::size_t at = 0; at < count; ++at) {
            const Arg role = given_.row.parameters[at];
            if (role != Arg::setting && role != Arg::size_setting) continue;
            const auto value = static_cast<std::int64_t>(words_[at]);
            list += (list.empty() ? "" : ", ") + std::to_string(role == Arg::setting ? static_cast<int>(value) : value);
        }
        if (!list.empty()) add("settings", "(" + list + ")");
    }

    void add_chunks(const std::size_t* sizes) {
        std::string list;
        for (int at = 0; at < variable_->dimensions; ++at) list += (at > 0 ? " x " : "") + std::to_string(sizes[at]);
        add("chunks", list);
    }

    // The functions for text have no parameter for it.
    [[nodiscard]] int type() const {
        if (given_.row.has(Arg::xtype)) return given_.get<int>(Arg::xtype);
        return call_ == netcdf_call(NetcdfRow::nc_put_att_string) ? string_type : char_type;
    }

    void add_values() {
        const Values values =
            describe_values(type(), suffix_of(call_), given_.get<void*>(Arg::values), given_.get(Arg::length));
        found_.values = values.hash;
        if (!values.shown.empty()) show("value", values.shown);
    }

    void add(std::string_view key, std::string_view value) { add(key, value, hash_text(value)); }
    void add(std::string_view key, std::string_view value, std::uint64_t hash) {
        show(key, value);
        found_.arguments = mix(found_.arguments, hash);
    }
    void show(std::string_view key, std::string_view value) {
        found_.text.append(1, format::field_separator).append(key).append("=").append(value);
    }

    Call call_;
    const Word* words_;
    AnyArguments given_;
    const File& file_;
    const Variable* variable_ = nullptr;
    Description found_;
};

}  // namespace

Description describe(Call call, Word* words, const File& file, int group) {
    return Describer(call, words, file, group).describe();
}

}  // namespace rollcall::netcdf

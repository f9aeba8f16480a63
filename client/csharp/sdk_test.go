package csharp

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/questd/questd/internal/test/testenv"
)

// emptyProject is what `dotnet new console` and `dotnet add package` make.
const emptyProject = `<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <Nullable>enable</Nullable>
    <LangVersion>9.0</LangVersion>
    <OutDir>out/</OutDir>
  </PropertyGroup>
  <ItemGroup><PackageReference Include="Questd.Client" Version="*" /></ItemGroup>
</Project>`

// allProjects packs the library and builds its users in one run, since starting MSBuild costs more than they do.
// Nothing is written into the checkout.
const allProjects = `<Project>
  <ItemGroup><User Include="*/*.csproj" /></ItemGroup>
  <PropertyGroup>
    <Feed>$(MSBuildThisFileDirectory)feed</Feed>
    <Library>Configuration=Release;ArtifactsPath=$(MSBuildThisFileDirectory)library;PackageOutputPath=$(Feed)</Library>
  </PropertyGroup>
  <Target Name="Build">
    <MSBuild Projects="$(Source)" Targets="Restore" Properties="$(Library);Step=restore" />
    <MSBuild Projects="$(Source)" Targets="Pack" Properties="$(Library)" />
    <MSBuild Projects="@(User)" Targets="Restore" Properties="RestoreSources=$(Feed)" />
    <MSBuild Projects="@(User)" Targets="Build" />
  </Target>
</Project>`

// sdk runs dotnet in a folder of its own, with no cache that could hold an older package.
type sdk struct {
	t      *testing.T
	dotnet string
	dir    string
}

func newSDK(t *testing.T) *sdk {
	t.Helper()
	return &sdk{t: t, dotnet: testenv.Program(t, "dotnet"), dir: t.TempDir()}
}

func (s *sdk) addProject(name string, sources map[string]string) {
	s.t.Helper()
	s.write(filepath.Join(name, name+".csproj"), emptyProject)
	for file, text := range sources {
		s.write(filepath.Join(name, file), text)
	}
}

func (s *sdk) build() {
	s.t.Helper()
	source, err := filepath.Abs("Questd.csproj")
	if err != nil {
		s.t.Fatal(err)
	}
	s.write("all.proj", allProjects)
	build := s.command(s.t.Context(), "msbuild", "all.proj", "-verbosity:quiet", "-p:Source="+source,
		"-p:UseAppHost=false;RunAnalyzers=false;NuGetAudit=false")
	if printed, err := build.CombinedOutput(); err != nil {
		s.t.Fatalf("build: %v\n%s", err, printed)
	}
}

func (s *sdk) program(ctx context.Context, name string, args ...string) *exec.Cmd {
	return s.command(ctx, append([]string{filepath.Join(name, "out", name+".dll")}, args...)...)
}

func (s *sdk) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, s.dotnet, args...)
	command.Dir = s.dir
	command.Env = append(os.Environ(), "DOTNET_CLI_HOME="+s.dir, "NUGET_PACKAGES="+filepath.Join(s.dir, "packages"))
	for line := range strings.Lines(read(s.t, "dotnet.env")) {
		if !strings.HasPrefix(line, "#") {
			command.Env = append(command.Env, strings.TrimSpace(line))
		}
	}
	return command
}

func (s *sdk) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

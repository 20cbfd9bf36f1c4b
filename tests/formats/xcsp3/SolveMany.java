import java.io.PrintStream;
import java.util.Scanner;

/** Runs ACE on each path of the input and prints its optimum, since starting Java is slow. An error ends it. */
public class SolveMany extends main.Head {
    public static void main(String[] args) {
        PrintStream optima = System.out;
        System.setOut(System.err);
        Scanner input = new Scanner(System.in);
        while (input.hasNextLine()) {
            dashboard.Input.loadArguments(input.nextLine());
            SolveMany ace = new SolveMany();
            ace.solveInstance(0);
            optima.println(ace.solver.solutions.found > 0 ? "" + ace.solver.solutions.bestBound : "None");
        }
    }
}
